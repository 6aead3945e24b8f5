"""Results as JUnit XML, which CI systems show."""

from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from tapgraph.query.assertions import Outcome
from tapgraph.query.plain_text import printable

# An undecided rule is an error, not a skip: a CI system would show a skip as green.
_TAGS = {"failed": "failure", "undecided": "error"}


def junit_xml(suite_name: str, outcomes: Sequence[Outcome]) -> bytes:
    counts = Counter(outcome.result for outcome in outcomes)
    totals = {"tests": str(len(outcomes)), "failures": str(counts["failed"]), "errors": str(counts["undecided"])}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name=printable(suite_name), skipped="0")
    for outcome in outcomes:
        case = ElementTree.SubElement(suite, "testcase", classname=printable(suite_name), name=printable(outcome.rule))
        if tag := _TAGS.get(outcome.result):
            problem = ElementTree.SubElement(case, tag, message=printable(outcome.reason), type=outcome.result)
            problem.text = "\n".join(map(printable, outcome.examples))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return xml
