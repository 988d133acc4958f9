package io.weft.cli;

import java.util.List;
import java.util.stream.Collectors;

/** Builds a Markdown page, block by block. */
final class Markdown {
  private final StringBuilder text = new StringBuilder();

  /** Joins lines into a paragraph, and escapes Markdown's special characters. */
  static String plain(String... lines) {
    return String.join(" ", lines)
        .strip()
        .replaceAll("\\s+", " ")
        .replaceAll("[\\\\*<\\[`~]", "\\\\$0");
  }

  static String code(String words) {
    return "`" + words + "`";
  }

  /** Returns a link to a heading of the same page. */
  static String link(String heading) {
    return "[" + code(heading) + "](#" + heading + ")";
  }

  /** Adds a heading, a paragraph or a fenced block. */
  Markdown block(String block) {
    text.append(text.isEmpty() ? "" : "\n").append(block).append('\n');
    return this;
  }

  /** Adds a table, unless it has no rows. */
  Markdown table(List<String> headings, List<List<String>> rows) {
    if (!rows.isEmpty()) {
      block(row(headings) + "\n" + "|---".repeat(headings.size()) + "|");
      rows.forEach(cells -> text.append(row(cells)).append('\n'));
    }
    return this;
  }

  private static String row(List<String> cells) {
    return cells.stream()
        .map(cell -> cell.replace("|", "\\|"))
        .collect(Collectors.joining(" | ", "| ", " |"));
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
