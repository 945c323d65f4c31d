#include "experiment/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/resources.h"
#include "experiment/report/figure.h"
#include "experiment/report/image_results.h"
#include "experiment/report/summary.h"
#include "experiment/report/svg.h"
#include "experiment/report/views.h"

namespace unseen::sweeps {
namespace {

constexpr const char* kFiles = "report-files";

struct Section {
  std::string id, title, note, html;
};

struct Attachment {
  std::string label, extension, contents;
};

// Writes the files, and gives the links to them.
std::string attach(const Path& folder, const std::string& id,
                   const std::vector<Attachment>& files) {
  std::string links;
  for (const auto& [label, extension, contents] : files) {
    const Path relative = Path(kFiles) / fmt::format("{}.{}", id, extension);
    write_file(folder / relative, contents);
    links += fmt::format(R"(<a href="{}">{}</a>)", relative.string(), label);
  }
  return fmt::format("<p class=\"files\">{}</p>\n", links);
}

// An earlier report may have had more of them, and they would pass for this one's.
void remove_attachments(const Path& folder) {
  if (!exists(folder / kFiles)) return;
  for (const auto& entry : std::filesystem::directory_iterator(folder / kFiles)) {
    const std::string stem = entry.path().stem();
    for (const std::string_view kind : {"table-", "figure-"})
      if (stem.starts_with(kind) && as_number(stem.substr(kind.size()))) remove(entry.path());
  }
}

Section table_section(const Path& folder, const std::string& id, const Comparison& table,
                      const std::string& caveat) {
  const Table wide = wide_table(table);
  return {id, table.title, table.note,
          html_table(table) + attach(folder, id,
                                     {{"LaTeX", "tex", wide.latex()},
                                      {"Markdown", "md", wide.markdown()},
                                      {"CSV", "csv", long_table(table, caveat).csv()}})};
}

// A figure that cannot be drawn, for want of the data on this machine perhaps, spoils no other.
Section figure_section(const Path& folder, const std::string& id, const Results& results,
                       const FigureView& view, ImageResults& images) {
  Members finished = select(results, view.where);
  std::erase_if(finished, [](const Outcome* each) { return each->measures.empty(); });
  Section section{id, view.title, view.note};
  try {
    const std::string svg =
        finished.empty()
            ? ""
            : Registry<FigureKind>::find(view.kind).draw({results, view, finished, images});
    section.html =
        svg.empty() ? R"(<p class="empty">not run</p>)"
                    : "<figure>" + svg + "</figure>\n" + attach(folder, id, {{"SVG", "svg", svg}});
  } catch (const Error& error) {
    fmt::print(stderr, "not drawn: {}: {}\n", printable(view.title), error.what());
    section.html =
        fmt::format(R"(<p class="caveat">Not drawn: {}</p>)", escape_markup(error.what()));
  }
  return section;
}

std::string paragraph(const std::string& kind, const std::string& text) {
  return text.empty() ? "" : fmt::format("<p class=\"{}\">{}</p>\n", kind, escape_markup(text));
}

Section runs_section(const Results& results) {
  Section section{"runs", "About these runs"};
  if (!results.command_line.empty())
    section.html = fmt::format("<p><code>{}</code></p>\n", escape_markup(results.command_line));
  for (const auto& [heading, items] : facts_about(results)) {
    if (items.empty()) continue;
    section.html += fmt::format("<h3>{}</h3>\n<ul>\n", heading);
    for (const std::string& item : items)
      section.html += fmt::format("<li>{}</li>\n", escape_markup(item));
    section.html += "</ul>\n";
  }
  return section;
}

std::string page(const Results& results, const std::string& verdict,
                 const std::vector<Section>& sections) {
  std::string links, body;
  for (const Section& section : sections) {
    const std::string title = escape_markup(section.title);
    links += fmt::format(R"(<a href="#{}">{}</a>)", section.id, title);
    body += fmt::format("<section id=\"{}\">\n<h2>{}</h2>\n{}{}</section>\n", section.id, title,
                        paragraph("note", section.note), section.html);
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<main>
<h1>{0}</h1>
{2}{3}{4}<nav>{5}</nav>
{6}</main>
</html>
)",
                     escape_markup(results.sweep.title),
                     resources().at("experiment/report/report.css"),
                     paragraph("note", results.sweep.about), paragraph("caveat", scale_of(results)),
                     paragraph("verdict", verdict), links, body);
}

}  // namespace

std::string write_report(const Path& folder, const std::string& device) {
  Results results = read_results(folder);
  if (results.sweep.title.empty()) results.sweep.title = canonical(folder).filename();
  check_views(results);
  remove_attachments(folder);

  std::vector<Section> sections;
  std::vector<Comparison> tables;
  std::string text;
  for (const TableView& view : tables_of(results)) {
    const Comparison& table = tables.emplace_back(compare(results, view));
    sections.push_back(
        table_section(folder, fmt::format("table-{}", tables.size()), table, results.caveat()));
    if (const Table shown = wide_table(table, false); !shown.rows.empty())
      text += fmt::format("{}\n{}\n", printable(table.title), shown.text());
  }
  ImageResults images(device);
  for (const FigureView& view : figures_of(results))
    sections.push_back(figure_section(folder,
                                      fmt::format("figure-{}", sections.size() - tables.size() + 1),
                                      results, view, images));
  sections.push_back(runs_section(results));

  const std::string verdict = verdict_on(results, tables);
  write_file(folder / "report.html", page(results, verdict, sections));
  for (const std::string& line : {scale_of(results), verdict})
    if (!line.empty()) text += printable(line) + "\n";
  return text + fmt::format("Report: {}\n", (folder / "report.html").string());
}

}  // namespace unseen::sweeps
