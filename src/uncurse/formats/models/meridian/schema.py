"""The part of Meridian's protobuf schema that is read.

The published schema package imports TensorFlow, so the fields are declared here. Numbers identify
them in a binary file and names in a text file; all other fields are skipped.
"""

from functools import cache
from typing import Any

from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory

PACKAGE = "mmm.v1.model.meridian"

# Each field is "number name type"; a star marks a repeated one.
_MESSAGES = {
    "MmmKernel": "1 marketing_data MarketingData, 2 model .google.protobuf.Any",
    "MeridianModel": "2 model_version string, 3 hyperparameters Settings, 14 inference_data InferenceData, "
    "18 prior_tfp_distributions Priors",
    "Priors": "16 roi_m Distribution, 17 roi_rf Distribution, 30 mroi_m Distribution, "
    "31 mroi_rf Distribution, 32 contribution_m Distribution, 33 contribution_rf Distribution",
    "Distribution": "1 distribution_type string, 2 parameters *NamedValue",
    "NamedValue": "1 key string, 2 value Value",
    "Value": "1 scalar_value float, 2 int_value int32, 6 distribution_value Distribution, "
    "8 list_value Values, 10 tensor_value Tensor",
    "Values": "1 values *Value",
    "Tensor": "2 tensor_shape Shape, 4 tensor_content bytes, 5 float_val *float, 6 double_val *double",
    "Shape": "2 dim *Axis",
    "Axis": "1 size int64",
    "InferenceData": "3 posterior bytes, 4 auxiliary_data *NamedBytes",
    "NamedBytes": "1 key string, 2 value bytes",
    "Settings": "2 hill_before_adstock bool, 3 max_lag uint32, 23 global_adstock_decay string, "
    "24 adstock_decay_by_channel Decays, 26 global_saturation string, 27 saturation_by_channel Saturations, "
    "9 roi_calibration_period Present, 10 rf_roi_calibration_period Present, "
    "30 roi_calibration_config Present, 31 rf_roi_calibration_config Present, 38 changepoints *Key",
    "Present": "",
    "Decays": "1 channel_decays *NamedText",
    "Saturations": "1 channel_saturations *NamedText",
    "NamedText": "1 key string, 2 value string",
    "Key": "1 key string",
    "MarketingData": "1 marketing_data_points *Point, 2 metadata Metadata",
    "Metadata": "1 time_dimensions *Dates, 3 channel_dimensions *Channels, 5 kpi_type string",
    "Dates": "1 name string, 2 dates *Date",
    "Channels": "1 name string, 2 channels *string",
    "Date": "1 year int32, 2 month int32, 3 day int32",
    "Point": "1 geo_info Geo, 2 date_interval Interval, 4 media_variables *Media, 5 kpi Kpi, "
    "6 reach_frequency_variables *Reach",
    "Geo": "1 geo_id string, 2 population int64, 3 population_value double",
    "Interval": "1 start_date Date",
    "Media": "1 channel_name string, 2 scalar_metric Metric, 4 media_spend double",
    "Metric": "2 value double",
    "Reach": "1 channel_name string, 2 reach int64, 3 average_frequency double, 4 spend double",
    "Kpi": "2 revenue Outcome, 3 non_revenue Outcome",
    "Outcome": "1 value double, 2 revenue_per_kpi double",
}


@cache
def pool() -> Any:
    """A pool of its own, so that nothing clashes with Meridian's where both are imported."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(
        name="meridian.proto", package=PACKAGE, dependency=[any_pb2.DESCRIPTOR.name]
    )
    for message, fields in _MESSAGES.items():
        declared = file.message_type.add(name=message)
        for number, name, kind in map(str.split, filter(None, fields.split(","))):
            label = field.LABEL_REPEATED if kind.startswith("*") else field.LABEL_OPTIONAL
            added = declared.field.add(name=name, number=int(number), label=label)
            kind = kind.lstrip("*")
            if kind.islower():
                added.type = getattr(field, f"TYPE_{kind.upper()}")
            else:
                added.type, added.type_name = field.TYPE_MESSAGE, kind
    messages: Any = descriptor_pool.DescriptorPool()
    messages.AddSerializedFile(any_pb2.DESCRIPTOR.serialized_pb)
    messages.Add(file)
    return messages


def new_message(name: str) -> Any:
    return message_factory.GetMessageClass(pool().FindMessageTypeByName(f"{PACKAGE}.{name}"))()
