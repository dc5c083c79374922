import re
from pathlib import Path
from typing import get_args

from reid_desktop.domain.actions import Action, Entry
from reid_desktop.domain.items import Item, Source
from reid_desktop.storage.history import Line
from reid_desktop.storage.stores import Derived


def test_the_format_page_names_all_that_is_stored(people):
    page = (Path(__file__).parents[2] / "docs/format.md").read_text(encoding="utf-8")
    tagged = *get_args(Action), *get_args(Line)
    stored = {*get_args(Derived), *people.workspace.store.shards[0].arrays}
    stored.update(kind.__struct_config__.tag for kind in tagged)
    stored.update(
        name for kind in (*tagged, Entry, Item, Source) for name in kind.__struct_fields__
    )
    assert stored - set(re.findall(r"`(\w+)`", page)) == set()
