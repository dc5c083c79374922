"""All that a session holds apart from what it learned, as plain values."""

import msgspec


def facts(session):
    keys = [item.key for item in session.items()]
    found = {
        "items": [_with_a_bare_path(item) for item in session.items()],
        "verdicts": [[v.probe, v.item, v.kind, v.operator] for v in session.verdicts()],
        "identities": session.identities(),
        "encounters": {key: session.encounter(key) for key in keys},
        "notes": {key: session.note(key) for key in keys},
        "outcomes": {key: session.outcome(key) for key in keys},
        "disagreements": len(session.disagreements()),
        "decisions": len(session.history()),
        "sources": [summary.source.name for summary in session.sources()],
        "current_probe": session.current_probe,
        "time_zone": session.time_zone,
    }
    return msgspec.json.decode(msgspec.json.encode(found))


def _with_a_bare_path(item):
    return msgspec.structs.replace(item, path=item.path and item.path.name)
