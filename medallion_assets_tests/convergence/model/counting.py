"""Which deliveries count."""

from itertools import pairwise

from medallion_assets_tests.convergence.model.files import date_in


def counting(shape, bronze):
    """The deliveries that nothing supersedes, oldest first. Unusable ones are among them."""
    bad, outages = unusable(shape, bronze), _outages(shape, bronze)
    deliveries = sorted(set(bronze.deliveries) - outages)
    if shape.mode == "snapshot":
        deliveries = _newest_snapshot(bronze, deliveries)

    def supersedes(new, old):
        if old in bad or new in bad:
            return old in bad and _are_versions(shape, new, old)
        return shape.mode != "accumulate" and _are_versions(shape, new, old)

    live = [
        old
        for old in deliveries
        if not any(new > old and supersedes(new, old) for new in deliveries)
    ]
    if shape.every_copy_counts:
        return live
    preferred_last = live if shape.key else reversed(live)
    return sorted({(each.file, each in bad): each for each in preferred_last}.values())


def unusable(shape, bronze):
    def would_replace_rows(blank):
        tables = (each for each in sorted(bronze.deliveries) if has_the_columns(shape, each))
        earlier = [each for each in tables if each < blank and _are_versions(shape, blank, each)]
        return shape.mode != "accumulate" and earlier and earlier[-1].file.rows

    def is_unusable(delivery):
        if delivery.file.form == "no bytes":
            return shape.mode == "snapshot" or would_replace_rows(delivery)
        return not has_the_columns(shape, delivery)

    return set(filter(is_unusable, bronze.deliveries))


def has_the_columns(shape, delivery):
    needs_note = shape.since and delivery.day >= shape.since
    return delivery.file.form in (["noted"] if needs_note else ["noted", "plain"])


def _outages(shape, bronze):
    """Versions with no table, and the bytes that were then put back. They count for nothing."""
    found = set()
    for path in bronze.latest:
        versions = [each for each in bronze.deliveries if each.path == path]
        tables = [at for at, each in enumerate(versions) if has_the_columns(shape, each)]
        for before, after in pairwise(tables):
            if after > before + 1 and versions[before].file == versions[after].file:
                found.update(versions[before + 1 : after + 1])
    return found


def _are_versions(shape, one, other):
    if shape.mode == "latest":
        return True
    if shape.mode == "file":
        return _without_date(one.path) == _without_date(other.path)
    return one.path == other.path and (one.day == other.day or shape.mode == "snapshot")


def _without_date(path):
    return path.replace(str(date_in(path)), "DATE")


def _newest_snapshot(bronze, deliveries):
    for day in sorted(bronze.days, reverse=True):
        undated = bronze.undated_on(day)
        sent = (each for each in deliveries if each.day <= day)
        if files := [each for each in sent if date_in(each.path) == day or each.path in undated]:
            return files
    return []
