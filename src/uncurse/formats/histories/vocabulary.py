"""The words that columns are named with. A name only ever adds to what a column's behaviour shows."""

import re
import unicodedata
from collections.abc import Sequence

from uncurse.formats.tables.number_spellings import CURRENCY_CODES


def _set(text: str) -> set[str]:
    return set(text.split())


SPEND = _set("spend spends spent spending adspend cost costs investment")
# These are only ever suggested, since the words that would rule a cost out are known in English alone.
FOREIGN_SPEND = _set(
    "kosten ausgaben werbekosten cout couts depense depenses investissement gasto gastos coste costo "
    "inversion spesa investimento custo uitgaven kostnad"
)
CURRENCIES = {code.lower() for code in CURRENCY_CODES} - {"try"}
MEDIA = _set(
    "ad ads advert adverts advertising marketing media paid tv television radio print press outdoor ooh "
    "cinema flyer flyers mail search sem ppc adwords shopping pmax display video social audio podcast "
    "influencer affiliate affiliates google bing youtube meta facebook fb instagram tiktok snapchat "
    "pinterest linkedin twitter reddit amazon criteo programmatic retargeting"
)
IMPRESSIONS = _set("impression impressions imps impr grp grps trp trps")
ACTIVITY = IMPRESSIONS | _set(
    "click clicks views reach frequency engagements cpc cpm cpa ctr roas budget adstock adstocked"
)
DERIVED = _set("adstock adstocked lag lagged cumulative log share pct")
FOREIGN_REVENUE = ("umsatz", "ingresos", "affaires", "omzet", "fatturato", "receita", "faturamento")
OUTCOMES = (
    *("revenue", "turnover", "gmv", "sales", "kpi", "conversions", "orders", "bookings", "signups"),
    *(*FOREIGN_REVENUE, "ventas", "ventes", "vendite", "vendas"),
)
RESULTS = {*OUTCOMES} | _set(
    "conversion order transactions purchases units quantity qty profit margin contribution aov cvr leads "
    "visits visitors sessions traffic users customers installs downloads subscriptions registrations "
    "applications quotes"
)
MONEY = {*FOREIGN_REVENUE} | CURRENCIES | _set("price discount discounts refunds profit")
FROM_SALES = _set("tax taxes vat cogs goods refund refunds returns shipping fees commission royalties")
OUTSIDE = _set("competitor competitors competition rival industry category control")
# Words that make a result's name a driver's, as in sales_tax; and the results that they never do.
SETTINGS = _set("price discount promo promotion event holiday tax rate index")
NEVER_SETTINGS = _set("revenue turnover gmv conversion conversions orders kpi")
EVENTS = _set("discount promo promotion event holiday markdown sale offer coupon")
DRIVERS = _set(
    "price promo promotion index temp temperature weather rain rainfall sunshine distribution stores "
    "preis prix precio prezzo preco prijs temperatur temperatura"
)
NOT_MEDIA = _set("shipping delivery goods cogs unit fuel living consumer per")
OPERATIONS = _set("product payment packaging fulfilment fulfillment freight logistics labour labor sales")
ORGANIC = _set("organic newsletter newsletters")
TOTALS = _set(
    "all total totals subtotal overall combined national nationwide global worldwide gesamt alle summe "
    "tous toutes todos todas tutti totale totaal"
)
GEOS = ("geo", "region", "dma", "market", "state", "country", "city", "province", "territory")
COUNTRIES = _set("country territory market land pays pais")
BUSINESSES = _set("brand organisation organization org company business client advertiser")
CAMPAIGNS = _set("campaign campaigns ad adset adgroup creative keyword placement kampagne campagne campana")
CHANNELS = ("channel", "media channel", "platform", "source", "media", "network", "kanal", "canal", "canale")
DATES = ("date", "week", "day", "month", "time", "period", "ds")
YEARS = _set("year yr fy jahr annee ano anno jaar")
WEEKS = _set("week wk weeknumber weeknum weekofyear yearweek kw woche kalenderwoche semaine semana settimana")
MONTHS = _set("month yearmonth monat mois mes mese maand")
CALENDAR = {*DATES} | YEARS | WEEKS | MONTHS | _set("quarter qtr dayofyear of in number num nbr nr no iso")


def words(column: str) -> list[str]:
    """The words of a name, however they are joined. Robyn's suffixes are spelled out."""
    for suffix, meaning in (("_S", "_spend"), ("_I", "_impressions")):
        column = re.sub(f"{suffix}$", meaning, column.strip(), flags=re.IGNORECASE)
    return re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", column).casefold())


def letters(column: str) -> set[str]:
    """The words of a name without their numbers and accents, so that lag1 is a lag."""
    plain = "".join(c for c in unicodedata.normalize("NFD", column) if not unicodedata.combining(c))
    return {word.rstrip("0123456789") for word in words(plain)} - {""}


def stem(column: str) -> tuple[str, ...]:
    """What a name says besides what it measures: ("tv",) for both tv_spend and TV clicks."""
    return tuple(word for word in words(column) if word not in SPEND | ACTIVITY | CURRENCIES)


def called(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The columns that have one of these names, in the order of the names."""
    plain = {c: " ".join(w for w in words(c) if w not in ("name", "id", "code")) for c in columns}
    return [column for name in names for column in columns if plain[column] == name]


def names_revenue(column: str) -> bool:
    return re.search("revenue|turnover|gmv", column, re.IGNORECASE) is not None


def names_money(outcome: str) -> bool:
    """Whether an outcome's name says that it is money. "Sales" does not: it may count units."""
    return names_revenue(outcome) or bool(letters(outcome) & MONEY)


def names_a_volume(channel: str) -> bool:
    """Whether a channel's name says that it is measured in impressions or clicks, and not in money."""
    found = letters(channel)
    return bool(found & {*IMPRESSIONS, "clicks"}) and not found & {*SPEND, *CURRENCIES, "per"}


def names_a_medium(column: str) -> bool:
    return bool(letters(column) & MEDIA) or "advert" in column.casefold()


def names_a_total(label: str) -> bool:
    return bool(letters(label) & TOTALS)
