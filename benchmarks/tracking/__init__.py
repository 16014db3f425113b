"""Forecasts on real histories, reviews in worlds that run on, and the commands' speed."""
