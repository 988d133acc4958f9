package io.weft.it.sites;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.weft.lab.SiteKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** The table of docs/guides/reach.md that says which driver each pair of kinds gets. */
final class Matrix {
  static final Set<SiteKind> KINDS = EnumSet.complementOf(EnumSet.of(SiteKind.OPEN_IPV6));

  private static final String HEADING = "## Which path each pair gets";

  record Cell(SiteKind from, SiteKind to, String driver) {}

  private Matrix() {}

  static List<Cell> read() throws IOException {
    List<List<String>> rows =
        Files.readAllLines(Path.of(System.getProperty("weft.checkout"), "docs/guides/reach.md"))
            .stream()
            .dropWhile(line -> !line.equals(HEADING))
            .dropWhile(line -> !line.startsWith("|"))
            .takeWhile(line -> line.startsWith("|"))
            .filter(line -> !line.startsWith("|-"))
            .map(line -> Stream.of(line.substring(1).split("\\|", 0)).map(String::strip).toList())
            .toList();
    List<Cell> cells = new ArrayList<>();
    for (List<String> row : rows.subList(1, rows.size())) {
      for (int column = 1; column < row.size(); column++) {
        SiteKind to = kind(rows.getFirst().get(column));
        cells.add(new Cell(kind(row.getFirst()), to, row.get(column).replace("`", "")));
      }
    }
    assertEquals(
        (long) KINDS.size() * KINDS.size(),
        cells.stream().map(cell -> List.of(cell.from, cell.to)).distinct().count(),
        "the table lacks a pair");
    return cells;
  }

  private static SiteKind kind(String words) {
    return SiteKind.valueOf(words.toUpperCase(Locale.ROOT).replace(' ', '_'));
  }
}
