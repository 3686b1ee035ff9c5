"""Diagram text, drawn by the real Mermaid and Graphviz. Neither may so much as warn."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from tests.support.programs import need, need_npm


def assert_mermaid(*texts):
    """Draws all texts in one node process, and returns their SVG elements."""
    command = [need("node"), Path(__file__).with_name("parse_mermaid.mjs"), need_npm("mermaid")]
    done = subprocess.run(command, input=json.dumps(texts), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    for text, result in zip(texts, results, strict=True):
        assert "error" not in result, f"Mermaid refused:\n{text}\n{result['error']}"
    return [ElementTree.fromstring(result["svg"]) for result in results]


def assert_dot(*texts):
    """Draws each text with `dot`, and returns their SVG elements."""
    drawings = []
    for text in texts:
        done = subprocess.run([need("dot"), "-Tsvg"], input=text, capture_output=True, encoding="utf-8")
        assert not done.returncode and done.stdout and not done.stderr, f"dot refused:\n{text}\n{done.stderr}"
        drawings.append(ElementTree.fromstring(done.stdout))
    return drawings


def labels(svg):
    """The pieces of text that a drawing shows."""
    return [" ".join(" ".join(text.itertext()).split()) for text in svg.findall(".//{*}text")]
