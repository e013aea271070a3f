"""Render the report's template."""

from collections.abc import Mapping, Sequence

import jinja2

from recogflow.io.tables import SOURCES
from recogflow.report.caveats import collect_caveats
from recogflow.report.elements import Block, Section
from recogflow.report.methods import describe_methods
from recogflow.report.provenance import Provenance
from recogflow.report.results import RunResults
from recogflow.report.sections import build_section, embed_figures

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("recogflow.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


def render_pages(
    results: RunResults,
    provenance: Provenance,
    references: Mapping[str, str],
    leading_sections: Sequence[Section] = (),
    trailing_sections: Sequence[Section] = (),
) -> tuple[str, str]:
    """Render report.html and tables.html, which are self-contained and have no scripts.

    Parameters
    ----------
    references
        The full reference for each citation that the methods may hold.
    leading_sections, trailing_sections
        Sections to show before and after those of the run's parts.
    """
    sections = [*leading_sections, *(build_section(results, part) for part in results.parts)]
    shown = {figure.file for s in sections for block in s.blocks for figure in block.figures}
    analyses = [analysis for section in sections for analysis in section.analyses]
    prefixes = tuple(f"{analysis.directory}/" for analysis in analyses)
    others = [name for name in results.files if name not in shown and not name.startswith(prefixes)]
    if figures := embed_figures(results, others):
        sections.append(Section("other", "Other figures", [Block("", figures, [])]))
    methods = describe_methods(results, analyses)
    report = TEMPLATES.get_template("report.html.j2").render(
        results=results,
        caveats=collect_caveats(results),
        sections=[*sections, *trailing_sections],
        summarized=_order_findings([*sections, *trailing_sections]),
        methods=methods,
        references=[text for key, text in references.items() if key in " ".join(methods.values())],
        provenance=provenance,
    )
    return report, TEMPLATES.get_template("tables.html.j2").render(
        sections=_order_findings(sections)
    )


def _order_findings(sections: Sequence[Section]) -> list[Section]:
    """Select the sections with findings: those with an analysis first, then real data first."""

    def get_sort_key(section: Section) -> tuple[bool, int]:
        has_results = any(analysis.findings for analysis in section.analyses)
        return not has_results, SOURCES.index(section.part.source) if section.part else -1

    return sorted((s for s in sections if s.findings or s.analyses), key=get_sort_key)
