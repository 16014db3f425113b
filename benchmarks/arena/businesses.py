"""Real businesses' weekly sales and spend, from the shared data."""

from functools import cache

import pandas as pd

from benchmarks.harness import SHARED

# No default was chosen on the sales of the confirmation businesses.
BUSINESSES = {
    "tuning": ("brand 614b", "apparel", "retailer", "divisions", "brand 596e"),
    "confirmation": ("brand 914d", "food and drink", "brand C", "brand b383", "walmart"),
}
# Conjura's series, by the start of their identifiers.
CONJURA = {"brand 614b": "614b", "brand 596e": "596e", "brand 914d": "914d", "brand b383": "b383"}
_RETAILER_MEDIA = {
    "dm": "direct_mail",
    "inst": "inserts",
    "nsp": "newspaper",
    "auddig": "digital_audio",
    "audtr": "radio",
    "vidtr": "tv",
    "viddig": "video",
    "so": "social",
    "on": "display",
    "sem": "search",
}


def _read(name, date):
    return pd.read_csv(SHARED / name, index_col=date, parse_dates=True).rename_axis("date")


def _table(revenue, spend):
    names = spend.columns.str.lower().str.removeprefix("spend_").str.removesuffix("_spend") + "_spend"
    return pd.concat([revenue.rename("revenue"), spend.set_axis(names, axis=1).fillna(0.0)], axis=1)


@cache
def conjura_daily(identifier):
    """One brand's net revenue and spend by day."""
    rows = _read("real/conjura_daily.csv", "DATE_DAY")
    rows = rows[rows["MMM_TIMESERIES_ID"].str.startswith(identifier)]
    net = rows["ALL_PURCHASES_ORIGINAL_PRICE"] - rows["ALL_PURCHASES_GROSS_DISCOUNT"]
    table = _table(net, rows.filter(like="_SPEND"))
    return table.loc[:, table.any()]


@cache
def weekly(business):
    """Revenue, and then each channel's spend where the source has money."""
    if business in CONJURA:
        weeks = conjura_daily(CONJURA[business]).resample("W-MON", closed="left", label="left")
        return weeks.sum()[weeks.size() == 7]
    if business == "apparel":
        rows = _read("real/conjura_apparel_weekly.csv", "date")
        return _table(rows["all_revenue"], rows.filter(regex="^(google|meta)_"))
    if business == "food and drink":
        rows = _read("real/conjura_food_drink_weekly.csv", "week_start")
        return _table(rows["revenue"], rows.filter(like="spend_"))
    if business == "retailer":
        rows = _read("real/retailer_weekly.csv", "wk_strt_dt")
        return _table(rows["sales"], pd.DataFrame({v: rows[f"mdsp_{k}"] for k, v in _RETAILER_MEDIA.items()}))
    if business == "brand C":
        revenue = _read("real/brand_c_weekly.csv", "weekDay")["eq_volum"]
    elif business == "divisions":
        revenue = _read("real/divisions_weekly.csv", "Calendar_Week").query("Division == 'B'")["Sales"]
    else:
        revenue = _read("geo_panels/walmart_stores_weekly.csv", "date").query("geo == 4")["sales"]
    return revenue.astype(float).to_frame("revenue")
