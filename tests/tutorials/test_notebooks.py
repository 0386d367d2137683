"""The notebooks as files, and as a Jupyter kernel shows them."""

import nbformat
import pytest
from nbclient import NotebookClient

from tests.tutorials.notebooks import FOLDER, NOTEBOOKS, read


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_valid_listed_and_without_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert f"({path.name})" in (FOLDER / "README.md").read_text(encoding="utf-8")
    simulated = any("datasets.simulated" in cell.source for cell in notebook.cells)
    assert ("**simulated**" if simulated else "The data are real") in notebook.cells[0].source


def test_fits_graphs_and_maps_display_in_a_kernel(monkeypatch, tmp_path):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = NotebookClient(read(1), timeout=600).execute(cwd=tmp_path)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]

    def shown(last_line, kind):
        cell = next(cell for cell in cells if cell.source.splitlines()[-1].startswith(last_line))
        return [out.data[kind] for out in cell.outputs if out.get("data", {}).get(kind)]

    (fit,) = shown("fit", "text/html")
    assert "<table" in fit
    assert "bym2_sigma" in fit
    assert "245" in shown("graph", "text/plain")[0]
    assert "passed" in shown("checks", "text/plain")[0]
    assert len(shown("se.mapping.static_map", "image/png")) == 1
    (chart,) = shown("se.choropleth", "text/html")
    assert "<iframe" in chart
    assert "Robeson" in chart
    said = [out.text for cell in cells for out in cell.outputs if out.get("name") == "stderr"]
    first_run = "spatialepi: compiling for this machine; later runs skip this.\n"
    assert said in ([], [first_run])
