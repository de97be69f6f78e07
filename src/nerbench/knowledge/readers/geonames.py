"""GeoNames' tab-separated dumps, such as allCountries.zip and cities500.zip."""


def geonames_id(number: int | str) -> str:
    """The id of a GeoNames feature."""
    return f"geonames:{number}"


def popularity_of(population: float) -> float:
    """Roughly how many pages link to a place of this size."""
    return population / 10_000
