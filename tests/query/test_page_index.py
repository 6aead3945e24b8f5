import subprocess
import sys
from pathlib import Path

from identity_screens import assigned, catalogue, checkout, dialog, menu

from tapgraph.query.page_index import Exemplar, PageIndex
from tapgraph.screen.fingerprint import fingerprint


def test_an_empty_index_knows_nothing():
    assert PageIndex("", []).match(fingerprint(catalogue()))[:3] == (None, None, 0)


def test_an_unseen_screen_of_a_known_page_is_located_with_a_reason():
    found = assigned([catalogue(), checkout()])
    match = found.index.match(fingerprint(catalogue([], "Cacti")))
    assert (match.cluster, match.screen) == (found.cluster_of[catalogue().id], catalogue().id)
    assert "layout 1.00" in match.why


def test_an_unseen_page_is_unknown_and_names_the_nearest():
    found = assigned([catalogue()])
    for screen, reason in ((checkout(), "is needed"), (menu("Sort", "About"), "another kind of window")):
        match = found.index.match(fingerprint(screen))
        assert (match.cluster, found.cluster_of[match.screen]) == (None, found.cluster_of[catalogue().id])
        assert reason in match.why


def test_the_nearest_exemplar_wins_after_a_person_splits_a_cluster():
    indoor, outdoor = catalogue(title="Indoor ferns"), catalogue(title="Outdoor trees")
    index = PageIndex("", [Exemplar("c1", "s1", fingerprint(indoor)), Exemplar("c2", "s2", fingerprint(outdoor))])
    assert index.match(fingerprint(catalogue(title="Outdoor shrubs"))).cluster == "c2"


def test_a_page_is_found_among_many_of_its_build():
    words = [a + b + c for a in "bcdfghjklm" for b in "aeiou" for c in "xyzqwvrt"]
    screens = [dialog(f"{word}one {word}two {word}three") for word in words]
    found = assigned(screens)
    asked = dialog(f"{words[-2]}one {words[-2]}two")
    assert found.index.match(fingerprint(asked)).screen == screens[-2].id


def test_an_exact_hit_does_not_import_scikit_learn():
    code = (
        "import sys; from identity_screens import *; from tapgraph.query.page_index import Exemplar;"
        "f = fingerprint(catalogue()); index = PageIndex('{}', [Exemplar('c', 's', f)]);"
        "print(index.match(f).cluster, assigned([catalogue()], index=index).exemplars, 'sklearn' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.stdout.strip() == "c [] False"
