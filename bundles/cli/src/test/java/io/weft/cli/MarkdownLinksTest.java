package io.weft.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks the relative links and anchors of the README, the changelog and the manual. */
class MarkdownLinksTest {
  private static final Path CHECKOUT = Path.of(System.getProperty("weft.checkout")).normalize();
  private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^```.*?^```$");
  private static final Pattern CODE_SPAN = Pattern.compile("`[^`]*`");
  private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?![a-z]+:)([^)\\s]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

  @Test
  void everyRelativeLinkAndAnchorResolves() throws IOException {
    List<Path> pages = new ArrayList<>(pages(CHECKOUT, 1));
    pages.addAll(pages(CHECKOUT.resolve("docs"), Integer.MAX_VALUE));
    assertTrue(pages.contains(CHECKOUT.resolve("README.md")));

    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      brokenLinks(page).forEach(link -> broken.add(CHECKOUT.relativize(page) + ": " + link));
    }
    assertEquals(List.of(), broken);
  }

  @Test
  void theIndexListsEveryPage() throws IOException {
    Path index = CHECKOUT.resolve("docs/README.md");
    List<Path> unlisted = new ArrayList<>(pages(index.getParent(), Integer.MAX_VALUE));
    unlisted.remove(index);
    links(index).forEach(link -> unlisted.remove(index.resolveSibling(link)));

    assertEquals(List.of(), unlisted);
  }

  @Test
  void aMissingFileOrHeadingIsFoundAndCodeIsIgnored(@TempDir Path folder) throws IOException {
    String text =
        """
        # 1. A site's `PKI`
        # Limits
        # Limits
        [a](#1-a-sites-pki) [b](page.md#limits-1) [c](https://example.org/x) `[d](span.md)`
        [e](absent.md) [`f`](page.md#absent) [g](#comment)
        ```sh
        # comment
        [h](block.md)
        ```
        """;
    Path page = Files.writeString(folder.resolve("page.md"), text);

    assertEquals(List.of("absent.md", "page.md#absent", "#comment"), brokenLinks(page));
  }

  private static List<Path> pages(Path folder, int depth) throws IOException {
    try (Stream<Path> files = Files.walk(folder, depth)) {
      return files.filter(file -> file.toString().endsWith(".md")).sorted().toList();
    }
  }

  private static List<String> brokenLinks(Path page) throws IOException {
    List<String> broken = new ArrayList<>();
    for (String link : links(page)) {
      String[] parts = link.split("#", 2);
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
      if (!Files.exists(target) || (parts.length == 2 && !anchors(target).contains(parts[1]))) {
        broken.add(link);
      }
    }
    return broken;
  }

  private static List<String> links(Path page) throws IOException {
    String text = CODE_SPAN.matcher(withoutCodeBlocks(page)).replaceAll("");
    return RELATIVE_LINK.matcher(text).results().map(link -> link.group(1)).toList();
  }

  /** Returns the anchors that GitHub gives the page's headings. It numbers repeated ones. */
  private static Set<String> anchors(Path page) throws IOException {
    Set<String> anchors = new HashSet<>();
    for (var heading : HEADING.matcher(withoutCodeBlocks(page)).results().toList()) {
      String slug =
          heading
              .group(1)
              .toLowerCase(Locale.ROOT)
              .replaceAll("(?U)[^\\w -]", "")
              .replace(' ', '-');
      String anchor = slug;
      for (int repeat = 1; !anchors.add(anchor); repeat++) {
        anchor = slug + "-" + repeat;
      }
    }
    return anchors;
  }

  private static String withoutCodeBlocks(Path page) throws IOException {
    return CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
  }
}
