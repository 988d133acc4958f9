package io.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Weft runs in users' programs, whose default locale may have other digits and other rules of case.
 * So a number is formatted with {@code %s}, or in a statement that names {@code Locale.ROOT}.
 */
class DefaultLocaleTest {
  private static final Pattern USES_A_LOCALE =
      Pattern.compile(
          "\"[^\"\\n]*(?<!%)%(\\d\\$|<)?[-+,0-9.]*[defgStT][^\"\\n]*\"|to(Lower|Upper)Case\\(\\)|String::to(Lower|Upper)Case"
              + "|\\.ofPattern\\(|MessageFormat[.(]\\w*\\(?|new (Scanner|DecimalFormat|SimpleDateFormat)\\("
              + "|(NumberFormat|Calendar|Collator)\\.get|Locale\\.[gs]etDefault");

  private static List<String> faultsIn(String source) {
    return Stream.of(source.split(";\n", -1))
        .filter(statement -> !statement.contains("Locale.ROOT"))
        .flatMap(statement -> USES_A_LOCALE.matcher(statement).results())
        .map(found -> found.group())
        .toList();
  }

  @Test
  void nothingThatUsersRunDependsOnTheDefaultLocale() throws IOException {
    assertEquals(2, faultsIn("\"%,d\".formatted(1);\nname.toLowerCase();\n").size());
    List<String> faults = new ArrayList<>();
    int files = 0;
    for (String module : BuiltModule.folders()) {
      try (Stream<Path> all =
          Files.walk(BuiltModule.CHECKOUT.resolve(module).resolve("src/main"))) {
        for (Path file : all.filter(each -> each.toString().endsWith(".java")).toList()) {
          faultsIn(Files.readString(file))
              .forEach(fault -> faults.add(file.getFileName() + ": " + fault));
          files++;
        }
      }
    }

    assertTrue(files > 100);
    assertEquals(List.of(), faults);
  }
}
