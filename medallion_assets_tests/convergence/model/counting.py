"""Which deliveries count."""

from medallion_assets_tests.convergence.model.files import date_in


def counting(shape, bronze):
    """The deliveries that nothing supersedes, oldest first. Unusable ones are among them."""
    deliveries, bad = sorted(bronze.deliveries), unusable(shape, bronze)
    if shape.mode == "snapshot":
        deliveries = _newest_snapshot(bronze)

    def supersedes(new, old):
        if old in bad or new in bad:
            return old in bad and _are_versions(shape, new, old)
        if shape.mode == "accumulate":
            return copy_of(shape, bronze, new) == copy_of(shape, bronze, old)
        return _are_versions(shape, new, old)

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


def copy_of(shape, bronze, delivery):
    """Tells copies apart. Bytes that are put back after versions with no table are no new copy."""
    versions = [
        each
        for each in sorted(bronze.deliveries)
        if each < delivery and each.path == delivery.path
        if each.day == delivery.day or shape.mode == "accumulate"
        if has_the_columns(shape, each) == has_the_columns(shape, delivery)
    ] + [delivery]
    while versions[1:] and versions[-2].file == delivery.file:
        versions.pop()
    first = versions[-1]
    alike = [each for each in versions if (each.day, each.file) == (first.day, first.file)]
    return first.path, first.day, first.file, len(alike)


def _are_versions(shape, one, other):
    if shape.mode == "latest":
        return True
    if shape.mode == "file":
        return _without_date(one.path) == _without_date(other.path)
    return one.path == other.path and (one.day == other.day or shape.mode == "snapshot")


def _without_date(path):
    return path.replace(str(date_in(path)), "DATE")


def _newest_snapshot(bronze):
    for day in sorted(bronze.days, reverse=True):
        undated = bronze.undated_on(day)
        sent = (each for each in sorted(bronze.deliveries) if each.day <= day)
        if files := [each for each in sent if date_in(each.path) == day or each.path in undated]:
            return files
    return []
