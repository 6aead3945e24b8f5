"""XML hierarchies: uiautomator's dumps, and Appium's page source for Android and iOS."""

import re
from collections.abc import Callable

from lxml import etree

from tapgraph.errors import InputError
from tapgraph.limits import MAX_ELEMENTS, MAX_TREE_DEPTH
from tapgraph.screen.element import NO_PARENT, Box, Element, Role
from tapgraph.screen.hierarchy.secret_words import names_secret
from tapgraph.screen.hierarchy.tree import Tree, TreeBuilder, role_of

_BOUNDS = re.compile(r"\[(-?\d{1,9}),(-?\d{1,9})\]\[(-?\d{1,9}),(-?\d{1,9})\]")
_NUMBER = re.compile(r"(-?\d{1,9})(?:\.\d*)?")
_START = re.compile(rb"<(?:\?xml|hierarchy|AppiumAUT|XCUIElementType)")
_ENDS = (b"</hierarchy>", b"</AppiumAUT>", b">")
_REFERENCE = re.compile(rb"&#(\d{1,7});|&#x([0-9a-fA-F]{1,6});")
_NOWHERE = Box(0, 0, 0, 0)
_IOS = "XCUIElementType"
_IOS_ROLES: dict[str, Role] = {
    "TextField": "input", "SecureTextField": "input", "SearchField": "input", "TextView": "input", "Toggle": "switch",
    "Table": "list", "CollectionView": "list", "Link": "button", "Key": "button", "Icon": "button",
    "MenuItem": "button", "Tab": "tab", "PickerWheel": "select", "ProgressIndicator": "progress",
    "ActivityIndicator": "progress", "Map": "canvas",
}  # fmt: skip
_IOS_TAPPABLE = ("button", "input", "switch", "checkbox", "radio", "tab", "slider", "select")

Attributes = Callable[[str, str], str]


def parse_xml(data: bytes) -> etree._Element:
    # adb prints warnings before a dump and "UI hierchary dumped to: ..." after it.
    start = _START.search(data)
    end = next((data.rfind(tag) + len(tag) for tag in _ENDS if tag in data), 0)
    document = data[start.start() if start else 0 : end]
    if b"<!DOCTYPE" in data or b"<!ENTITY" in data:
        raise InputError("it declares XML entities, which no hierarchy has; give the dump as the device wrote it")
    # Counted before parsing, since a parsed node takes many times the memory of its text.
    if document.count(b"<") > 10 * MAX_ELEMENTS or document.count(b"=") > 100 * MAX_ELEMENTS:
        raise InputError(f"it has more than the limit of {MAX_ELEMENTS:,} elements")
    if b"&#" in document:
        document = _REFERENCE.sub(_allowed_reference, document)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding="utf-8")
    try:
        return etree.fromstring(document, parser)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise InputError(f"it is nested deeper than the limit of {MAX_TREE_DEPTH} levels") from None
        # The parser's own message can quote the text, and so a password.
        if start:
            raise InputError(f"the XML is cut off or damaged at line {error.lineno}; capture it again") from None
        raise InputError("not a uiautomator or Appium XML dump, or a DroidBot or Rico state file") from None


def _allowed_reference(reference: re.Match[bytes]) -> bytes:
    """Android writes control characters, and emoji as two surrogates, though XML allows neither."""
    code = int(reference[1]) if reference[1] else int(reference[2], 16)
    if 0xD800 <= code < 0xDC00 and (low := _REFERENCE.match(reference.string, reference.end())):
        second = int(low[1]) if low[1] else int(low[2], 16)
        if 0xDC00 <= second < 0xE000:
            return b"&#%d;" % (0x10000 + (code - 0xD800) * 0x400 + second - 0xDC00)
    forbidden = (code < 0x20 and code not in b"\t\n\r") or 0xD800 <= code < 0xE000 or code in (0xFFFE, 0xFFFF)
    return b"" if forbidden else reference[0]


def read_xml_dump(data: bytes) -> Tree:
    root = parse_xml(data)
    builder, package = TreeBuilder(), ""
    pending = [(root, NO_PARENT)]
    while pending:
        node, parent = pending.pop()
        get = node.get
        if "false" not in (get("visible-to-user"), get("displayed"), get("visible")):
            parent = builder.add(element_of(node, builder.next_id, parent))
            package = package or get("package") or get("bundleId", "")
        pending += ((child, parent) for child in node.iterchildren("*", reversed=True))
    elements = builder.finish()
    if elements[0].widget == f"{_IOS}Application":  # it fills the display, and is measured in points
        name = next(root.iter(elements[0].widget), root).get("name", "")
        return Tree(elements, package or name, "", elements[0].box.right, elements[0].box.bottom)
    size = _number(root.get("width", "")), _number(root.get("height", ""))
    return Tree(elements, package, root.get("activity", ""), *size)


def element_of(node: etree._Element, number: int = 0, parent: int = NO_PARENT) -> Element:
    if node.tag.startswith(_IOS):
        return _ios_element(node.get, node.tag, number, parent)
    return _android_element(node.get, node.get("class", "" if node.tag == "node" else node.tag), number, parent)


def _number(text: str) -> int:
    return int(match[1]) if (match := _NUMBER.fullmatch(text)) else 0


def _android_element(get: Attributes, widget: str, number: int, parent: int) -> Element:
    role, bounds = role_of(widget), _BOUNDS.fullmatch(get("bounds", ""))
    text, hint = get("text", ""), get("hint", "")
    password = get("password", "") == "true" or (role == "input" and names_secret(hint))
    return Element(
        number,
        parent,
        role,
        Box(*map(int, bounds.groups())) if bounds else _NOWHERE,
        "" if password and text == hint else text,
        get("content-desc", "") or hint,
        get("resource-id", ""),
        widget,
        clickable=get("clickable", "") == "true",
        long_clickable=get("long-clickable", "") == "true",
        scrollable=get("scrollable", "") == "true",
        editable=role == "input",
        checkable=get("checkable", "") == "true",
        checked=get("checked", "") == "true",
        selected=get("selected", "") == "true",
        focused=get("focused", "") == "true",
        enabled=get("enabled", "") != "false",
        password=password,
    )


def _ios_element(get: Attributes, widget: str, number: int, parent: int) -> Element:
    kind = widget.removeprefix(_IOS)
    role = _IOS_ROLES.get(kind) or role_of(kind)
    x, y, width, height = (_number(get(name, "")) for name in ("x", "y", "width", "height"))
    name, label, value, hint = (get(name, "") for name in ("name", "label", "value", "placeholderValue"))
    checkable = role in ("switch", "checkbox", "radio")
    # A label is what VoiceOver says. Only for plain text and fields is it known to be on the screen.
    text = (value or label) if role == "text" else value if role in ("input", "select") else ""
    return Element(
        number,
        parent,
        role,
        Box(x, y, x + width, y + height),
        text,
        "" if label == text else label or hint,
        "" if name in (label, value) else name,  # with no identifier, the name repeats the label
        widget,
        clickable=role in _IOS_TAPPABLE or kind == "Cell",
        scrollable=role == "list" or kind in ("ScrollView", "WebView"),
        editable=role == "input",
        checkable=checkable,
        checked=checkable and value == "1",
        selected=get("selected", "") == "true" or (role == "button" and value == "1"),
        focused=get("focused", "") == "true",
        enabled=get("enabled", "") != "false",
        password=kind == "SecureTextField" or (role == "input" and names_secret(hint)),
    )
