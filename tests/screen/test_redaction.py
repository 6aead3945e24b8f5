"""What counts as a secret in text, in a field and in pixels, and what does not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from notes_app import dump, node, screen
from secret_screens import Page, build_sign_in, get_field_point, tap_key

from tapgraph import Click, Key, Type
from tapgraph.screen.element import PASSWORD_MASK
from tapgraph.screen.redaction import (
    compare_screens,
    compare_texts,
    find_masked_values,
    mask_action,
    mask_input,
    mask_prose,
    mask_text,
    redact_screen,
)
from tapgraph.screen.redaction.pixels import is_misread_secret


def mask(template):
    return template.replace("@@", PASSWORD_MASK)


def list_texts(redacted):
    return [element.text for element in redacted.elements if element.text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Card 4242 4242 4242 4242 12/30", "Card @@ 12/30"),
        ("5555-5555-5555-4444 and 378282246310005", "@@ and @@"),
        ("Order 2024 4242 4242 4242 4242", "Order 2024 @@"),
        ("Order 4242 4242 4242 4241", None),  # fails the Luhn check
        ("EAN 4006381333931, parcel 940011189922334455667788", None),
        ("https://a.example/cb?state=1&code=4f8a2b91c7#access_token=xyz.", "https://a.example/cb?state=1&code=@@#access_token=@@."),
        ("https://a.example/list?code=US&key=price&page=20240101", None),
        ("a.example/login?next=/x?token=abc", "a.example/login?next=@@"),
        ("https://ann:s3cret@a.example/", "https://ann:@@@a.example/"),
        ("a.example/accounts/reset/MQ/c9x1ab-4f2e9d0c1b7a/", "a.example/accounts/reset/MQ/@@/"),
        ("a.example/help/reset/how-to-reset-your-router-2024", None),
        ("Bearer eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln", "Bearer @@"),
        ("a.example/auth?mode=reset&oobCode=k2Pq81zmXa", "a.example/auth?mode=reset&oobCode=@@"),
        ("a.example/in?t=aB3xQ9mZ7kLp2VwR8nYc", "a.example/in?t=@@"),
        ("a.example/p?code=OAK-12&q=garden_furniture_sale_2024", None),
        ("Key ghp_" + "a1B2" * 6 + " was made", "Key @@ was made"),
        ("sk-learn-compatible-estimators", None),
    ],
)  # fmt: skip
def test_card_numbers_and_url_tokens_are_masked_by_their_form(text, expected):
    assert mask_text(text, ()) == mask(expected or text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Your verification code is 482913.", "Your verification code is @@."),
        ("482913 is your Sprout sign-in code", "@@ is your Sprout sign-in code"),
        ("您的验证码：482913，请勿泄露", "您的验证码：@@，请勿泄露"),
        ("Temporary password: Xy12ab", "Temporary password: @@"),
        ("Use 482 913 to sign in to Sprout", "Use @@ to sign in to Sprout"),
        ("Ihr Bestätigungscode lautet 482913.", "Ihr Bestätigungscode lautet @@."),
        ("Order 482913 has shipped", None),
        ("Password: 8-20 characters", None),
        ("Password: required", None),
        ("Verification code sent to 5551234", None),
    ],
)
def test_a_screen_that_states_a_secret_loses_it(text, expected):
    shown = screen(Page("Inbox").add_text(text, 400).xml)
    assert list_texts(redact_screen(shown, ())) == ["Inbox", mask(expected or text)]


def test_a_short_or_plain_secret_masks_no_more_than_itself():
    secrets = {"123", "password", "482913"}
    assert mask_action(Type("123 Main Street"), secrets) == Type("123 Main Street")
    assert mask_action(Type("123"), secrets) == Type(PASSWORD_MASK)
    assert mask_prose("Use 123 for order 41234", secrets) == mask("Use @@ for order 41234")
    page = Page("Forgot password?").add_text("Call 5548291300 or enter 482 913", 400)
    assert list_texts(redact_screen(screen(page.xml), secrets)) == [
        "Forgot password?",
        mask("Call 5548291300 or enter @@"),
    ]


@pytest.mark.parametrize(
    ("label", "attributes", "is_secret"),
    [
        ("Card number", {}, True),
        ("Prüfnummer", {}, True),
        ("验证码", {}, True),
        ("Wachtwoord", {}, True),
        ("Hasło", {}, True),
        ("", {"id": "etSmsCode"}, True),
        ("", {"id": "cc-csc"}, True),
        ("", {"desc": "API key"}, True),
        ("Name on card", {"id": "card_holder"}, False),
        ("Postal code", {}, False),
        ("Promo code", {"id": "code"}, False),
        ("Reset password", {"id": "email"}, False),
        ("", {"id": "forgot_password_email"}, False),
    ],
)
def test_a_field_is_secret_by_its_label_or_id(label, attributes, is_secret):
    filled = screen(Page("Form").add_field(label, 0, "9157", **attributes).add_field("Remarks", 1).xml)
    assert (mask_input(Type("9157", 540, 460), filled).text == PASSWORD_MASK) == is_secret
    assert ("9157" not in list_texts(redact_screen(filled, ()))) == is_secret


def test_a_prompt_marks_the_only_field_or_a_row_of_cells_as_a_code():
    prompt = node("TextView", (40, 100, 1040, 200), text="Enter the 6-digit code that we sent to your phone")
    cells = [node("EditText", (60 + 160 * n, 900, 200 + 160 * n, 1040), text=digit) for n, digit in enumerate("482")]
    cells += [node("EditText", (540 + 160 * n, 900, 680 + 160 * n, 1040)) for n in range(3)]
    assert list_texts(redact_screen(screen(dump("Code", prompt, *cells)), ()))[1:] == [PASSWORD_MASK] * 3
    assert list_texts(redact_screen(screen(dump("Sudoku", *cells)), ())) == ["4", "8", "2"]
    single = screen(dump("Code", prompt, node("EditText", (60, 900, 1000, 1040))))
    assert mask_input(Type("482913"), single) == Type(PASSWORD_MASK)


def test_generated_text_after_a_secret_label_is_masked():
    page = Page("Account").add_text("Recovery codes", 300).add_text("7fq2-k9xw", 400).add_text("3md8-p4zr", 500)
    page.add_text("Order", 600).add_text("A1234567", 700)
    assert list_texts(redact_screen(screen(page.xml), ()))[2:] == [PASSWORD_MASK, PASSWORD_MASK, "Order", "A1234567"]


def test_a_label_belongs_to_the_field_below_it_and_not_to_the_field_beside_that():
    labels = [node("TextView", (60 + 500 * n, 400, 400 + 500 * n, 460), text=t) for n, t in enumerate(("CVV", "Month"))]
    fields = [node("EditText", (60 + 500 * n, 480, 500 + 500 * n, 600), text=t) for n, t in enumerate(("731", "112"))]
    assert list_texts(redact_screen(screen(dump("Pay", *labels, *fields)), ())) == [
        "CVV",
        "Month",
        PASSWORD_MASK,
        "112",
    ]


def test_an_autofilled_password_on_a_bare_screenshot_is_masked():
    redacted = redact_screen(build_sign_in("ann", "hunter22").load(bare=True), ())
    assert {"ann", "Password", PASSWORD_MASK} <= set(list_texts(redacted)) and "hunter22" not in list_texts(redacted)


def test_a_character_key_counts_as_typing_and_other_keys_do_not():
    for attributes, expected in (({"password": True}, Type(PASSWORD_MASK)), ({}, Key("7"))):
        form = screen(Page("Form").add_field("Value", 0, focused=True, **attributes).xml)
        assert (mask_input(Key("7"), form), mask_input(Key("enter"), form)) == (expected, Key("enter"))


def test_a_keypad_for_an_amount_is_not_a_pin_keypad_because_of_a_footnote():
    page = Page("Transfer").add_text("$25", 400).add_keypad().add_text("Confirm with your PIN next", 1780)
    assert mask_input(tap_key("7"), page.load()) == tap_key("7")


def test_a_short_pin_is_not_masked_where_it_is_a_year():
    page = Page("Statements").add_text("May 2019", 400).add_text("PIN 2019 saved", 500)
    assert list_texts(redact_screen(screen(page.xml), ["2019"]))[1:] == ["May 2019", mask("PIN @@ saved")]


def test_the_hint_of_an_empty_secret_field_stays_in_the_text_and_the_pixels():
    page = Page("Pay").add_field("", 0, "Card number", id="card_number").add_field("", 1, "Password", password=True)
    assert redact_screen(captured := page.load(), ()) is captured
    assert list_texts(captured) == ["Pay", "Card number", "Password"]


@pytest.mark.parametrize("bare", [False, True])
def test_the_tap_before_typing_tells_the_field(bare):
    form = build_sign_in().load(bare=bare)
    assert mask_input(Type("ann@example.com"), form, Click(*get_field_point(0))) == Type("ann@example.com")
    assert mask_input(Type("hunter22"), form, Click(*get_field_point(1))) == Type(PASSWORD_MASK)
    assert mask_input(Type("hunter22"), form) == Type(PASSWORD_MASK)


@pytest.mark.parametrize("bare", [False, True])
def test_only_a_keypad_that_asks_for_a_secret_masks_its_taps(bare):
    pin_pad, calculator = (Page(title).add_keypad().load(bare=bare) for title in ("Enter your PIN", "Calculator"))
    assert {mask_input(tap_key(digit), pin_pad) for digit in "0123456789"} == {Type(PASSWORD_MASK)}
    assert mask_input(Click(270, 80), pin_pad) == Click(270, 80)
    assert mask_input(tap_key("7"), calculator) == tap_key("7")
    assert redact_screen(calculator, ()) is calculator


def test_a_tap_on_the_system_keyboard_is_masked_while_a_secret_field_has_the_focus():
    for attributes, expected in (({"password": True}, Type(PASSWORD_MASK)), ({}, Click(300, 1500))):
        form = screen(Page("Form").add_field("Value", 0, focused=True, **attributes).xml)
        assert mask_input(Click(300, 1500), form) == expected


def test_a_blanked_field_keeps_its_outline_and_nothing_of_its_text():
    first, second = (redact_screen(build_sign_in("ann", text).load(), ()) for text in ("hunter22", "gjpqy" * 6))
    assert first.id == second.id
    assert np.array_equal(np.asarray(first.image()), np.asarray(build_sign_in("ann").image))
    assert redact_screen(first, ()) is first


def test_ocr_finds_a_secret_that_the_hierarchy_does_not_list():
    with_toast = Page("Saved").draw_text("Copied tr0ub4dor99", 200, 1500).load()
    assert redact_screen(with_toast, ["tr0ub4dor99"]) is with_toast
    redacted = redact_screen(with_toast, ["tr0ub4dor99"], run_ocr=True)
    assert np.array_equal(np.asarray(redacted.image()), np.asarray(Page("Saved").image))


@pytest.mark.parametrize(
    ("line", "secret", "expected"),
    [
        ("hunter2Z", "hunter22", True),
        ("Key: sk-Iive ZQ8lxw", "sk-live-ZQ81xw", True),
        ("ct-horse-9", "correct-horse-9", True),
        ("Password", "password1", False),
        ("Password", "password", False),
        ("Order 22", "hunter22", False),
    ],
)
def test_a_misread_or_cut_off_secret_is_recognised(line, secret, expected):
    assert is_misread_secret(line, [secret]) == expected


def test_screens_compare_as_equal_only_apart_from_what_is_masked():
    clear = Page("Keys").add_text("Use k3y-9000 today", 400).load()
    redacted = redact_screen(clear, ["k3y-9000"])
    assert (compare_screens(clear, redacted), compare_screens(redacted, clear)) == ("more masked", "less masked")
    other_text = Page("Keys").add_text("Use k3y-9000 later", 400).load()
    other_pixels = Page("Keys").add_text("Use k3y-9000 today", 400).draw_text("Failed", 100, 900).load()
    assert {compare_screens(redacted, other) for other in (other_text, other_pixels)} == {"different"}


_WORDS = st.text("abcdefgh0123456789 .:/?=&-", max_size=30)
_SECRETS = st.from_regex(r"[x-z]{3,8}[0-9]{3}", fullmatch=True)


@given(_WORDS, _SECRETS, _WORDS, st.sets(_SECRETS, max_size=60))
def test_masking_removes_a_secret_among_any_number_of_others(before, secret, after, others):
    masked = mask_text(text := before + secret + after, {secret, *others})
    assert secret not in masked
    assert compare_texts(text, masked) == "more masked" and compare_texts(masked, text) == "less masked"
    assert mask_text(masked, {secret, *others}).count(PASSWORD_MASK) == masked.count(PASSWORD_MASK)


@given(st.text(), st.sets(st.text(min_size=1), max_size=3))
def test_any_text_can_be_rebuilt_from_its_masked_form(text, secrets):
    masked = mask_prose(text, secrets)
    parts, values = masked.split(PASSWORD_MASK), find_masked_values(masked, text)
    assert "".join(part + value for part, value in zip(parts, [*values, ""], strict=True)) == text
