"""The largest problem that is planned. Sizes are checked before anything of that size is allocated."""

from uncurse.errors import InputError

MOST = {"draws": 200_000, "arms": 20_000, "draws times arms": 40_000_000, "sampled responses": 250_000_000}


def require_plannable(n_draws: int, n_arms: int, *, n_points: int = 1, fewer_arms: str) -> None:
    """Refuse a size past a limit. `fewer_arms` is the way to have fewer, such as "plan by channel"."""
    counts = (n_draws, n_arms, n_draws * n_arms, n_draws * n_arms * n_points)
    either = f"Use fewer draws, or {fewer_arms}"
    ways_out = ("Use fewer draws", fewer_arms.capitalize(), either, "Use fewer draws or fewer spends")
    for (unit, most), count, way_out in zip(MOST.items(), counts, ways_out, strict=True):
        if count > most:
            raise InputError(
                f"There are {n_draws:,} draws of {n_arms:,} arms, and {count:,} {unit} is above the limit of "
                f"{most:,}. {way_out}."
            )
