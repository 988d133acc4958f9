package io.weft.cli.shell;

import io.weft.internal.text.Text;
import java.util.ArrayList;
import java.util.List;

/** A table of text, in which each column is as wide as its widest cell. */
public final class TextTable {
  private final List<List<String>> rows = new ArrayList<>();
  private final int[] widths;

  /** Starts with a row of headings. */
  public TextTable(String... headings) {
    widths = new int[headings.length];
    add(headings);
  }

  public void add(String... cells) {
    List<String> row = new ArrayList<>();
    for (int i = 0; i < cells.length; i++) {
      row.add(Text.printable(cells[i]));
      widths[i] = Math.max(widths[i], row.get(i).length());
    }
    rows.add(row);
  }

  /** Prints it as the result. */
  public void print() {
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < row.size(); i++) {
        line.append(row.get(i)).repeat(' ', widths[i] - row.get(i).length() + 2);
      }
      Terminal.result(line.toString().stripTrailing());
    }
  }
}
