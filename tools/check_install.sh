#!/bin/sh
# Installs the core from a built wheel and from a git URL, and runs the demo with each outside the checkout.
set -eu
export UV_SYSTEM_CERTS="${UV_SYSTEM_CERTS:-true}"
checkout=$(cd "$(dirname "$0")/.." && pwd)
uv="$checkout/.venv/bin/uv --quiet"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

$uv build --wheel --out-dir dist "$checkout"
for source in dist/*.whl "git+file://$checkout"; do
    rm -rf env tapgraph-demo
    $uv venv --python "$checkout/.venv/bin/python" env
    $uv pip install --python env "$source"
    env/bin/python -c 'import importlib.util as u, sys; sys.exit(u.find_spec("torch") and "the core needs torch")'
    env/bin/tapgraph demo
    test -s tapgraph-demo/demo.png
done
