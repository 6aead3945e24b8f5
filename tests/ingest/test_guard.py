import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_apps import find

from tapgraph.ingest.recorders.guard import is_destructive_tap, reads_destructive
from tapgraph.screen.screen import Screen

DESTRUCTIVE = [
    "Delete account", "Pay $48.00", "Sign out", "Log-out", "btnSendMessage", "ic_trash", "Place order", "Cancel order",
    "Löschen", "Supprimer", "Déconnexion", "Cerrar sesión", "Excluir", "Удалить всё", "立即支付", "削除する",
    "로그아웃", "حذف", "हटाएं", "ÇIKIŞ", "Ｄｅｌｅｔｅ", "Save", "Change my password",
    "Purge", "Refund", "Ban user", "Replace all", "Disconnect", "delete-note", "UIDeleteButton", "remove2",
]  # fmt: skip
HARMLESS = [
    "Sign in",
    "Checkout",
    "Payment methods",
    "Past orders",
    "Postcode",
    "Cancel",
    "Display",
    "Sender",
    "Banner",
    "设置",
]


def screen_of(*nodes, window="[0,0][500,1000]"):
    """Each node is the attributes of one row."""
    rows = (f'<node {node} bounds="[100,{300 + 50 * i}][400,{350 + 50 * i}]"/>' for i, node in enumerate(nodes))
    xml = f'<hierarchy width="500" height="1000"><node bounds="{window}">{"".join(rows)}</node></hierarchy>'
    return Screen.load(hierarchy=xml.encode())


def button(text):
    return f'class="android.widget.Button" clickable="true" text="{text}"'


def guarded(screen, *names):
    return [name for name in names if is_destructive_tap(screen, *find(screen, name).box.centre)]


@pytest.mark.parametrize("text", DESTRUCTIVE + HARMLESS)
def test_words(text):
    assert reads_destructive(text) == (text in DESTRUCTIVE)


@given(st.text(), st.sampled_from(DESTRUCTIVE), st.text())
def test_other_words_around_do_not_hide_one(before, word, after):
    assert reads_destructive(f"{before} {word} {after}")


def test_an_icon_is_known_by_its_description_or_id():
    icon = 'class="android.widget.ImageButton" clickable="true"'
    screen = screen_of(f'{icon} content-desc="Send"', f'{icon} resource-id="a:id/menu_delete"', f'{icon} text="Edit"')
    assert guarded(screen, "Send", "menu_delete", "Edit") == ["Send", "menu_delete"]


@pytest.mark.parametrize(
    ("text", "resource_id", "expected"),
    [
        ("×", "delete-note", True),
        ("x", "archiveNote", True),
        ("Done", "btnPurgeCache", True),
        ("Log in", "submit", False),
        ("Read more", "post-link", False),
    ],
)
def test_an_id_counts_beside_the_text(text, resource_id, expected):
    screen = screen_of(f'{button(text)} resource-id="{resource_id}"')
    assert bool(guarded(screen, text)) == expected


@pytest.mark.parametrize("question", ["Delete this list?", "Are you sure?", "确定删除吗"])
def test_a_destructive_dialog_can_only_be_declined(question):
    answers = ["OK", "Go ahead", "Cancel", "取消"]
    screen = screen_of(f'text="{question}"', *map(button, answers), window="[50,250][450,750]")
    assert guarded(screen, *answers) == ["OK", "Go ahead"]


def test_a_harmless_dialog_or_menu_can_be_answered():
    screen = screen_of('text="Your list"', *map(button, ["OK", "Rename", "Delete"]), window="[50,250][450,750]")
    assert guarded(screen, "OK", "Rename", "Delete") == ["Delete"]


def test_a_question_on_a_whole_page_guards_only_its_yes():
    screen = screen_of('text="Erase everything?"', button("Yes"), button("Help"))
    assert guarded(screen, "Yes", "Help") == ["Yes"]
