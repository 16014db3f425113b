"""Pretend geo tests on real panels, beside panelkit and Meridian GeoX. See docs/geo-methods.md."""
