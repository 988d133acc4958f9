package io.weft.cli.jvm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.weft.ConfigException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JavaArgumentsTest {
  private static List<String> rewrite(String... args) throws ConfigException {
    return JavaArguments.parse(List.of(args), null).between(List.of(), List.of(Path.of("W")));
  }

  @ParameterizedTest
  @CsvSource({
    "Main, -cp .:W Main",
    "-cp a Main -cp b, -cp a:W Main -cp b",
    "-classpath a -Xmx1g Main, -Xmx1g -cp a:W Main",
    "--class-path a --class-path=b Main, -cp b:W Main",
    "--source 25 -cp a tool -jar x, --source 25 -cp a:W tool -jar x",
    "-p mods -m app/Main -cp x, -p mods -cp .:W -m app/Main -cp x",
    "-version, -version -cp .:W"
  })
  void theLibraryFollowsTheUsersClassPath(String given, String expected) throws Exception {
    assertEquals(expected, String.join(" ", rewrite(given.split(" "))));
  }

  @Test
  void anOptionWithoutItsValueIsRefused() {
    assertThrows(ConfigException.class, () -> rewrite("-cp"));
    assertThrows(ConfigException.class, () -> rewrite("-jar"));
  }

  @Test
  void aJarKeepsItsMainClassAndWhatItOpens(@TempDir Path folder) throws Exception {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    manifest.getMainAttributes().putValue("Main-Class", "a.Main");
    manifest.getMainAttributes().putValue("Add-Opens", "java.base/java.nio");
    Path jar = folder.resolve("a.jar");
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    assertEquals(
        List.of("-ea", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", jar + ":W", "a.Main"),
        rewrite("-cp", "ignored", "-jar", "-ea", jar.toString()));
  }

  @Test
  void aClassPathInAnArgumentFileCounts(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("args");
    Files.writeString(file, "# comment\r\n-Dx='a b' -cp \"one:\\\n   two\"\nMain @" + file);
    assertEquals(
        List.of("-Dx=a b", "-cp", "one:two:W", "Main", "@" + file, "last"),
        rewrite("@" + file, "last"));
  }

  @Property(seed = "1", tries = 300)
  void quotedWordsOfAnArgumentFileComeBack(
      @ForAll @Size(max = 6)
          List<@Chars({'a', 'n', ' ', '#', '"', '\'', '\\', '\n'}) String> words) {
    String text =
        words.stream()
            .map(word -> word.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n"))
            .map(word -> '"' + word + '"')
            .collect(Collectors.joining(" "));
    assertEquals(words, ArgumentFile.split(text));
  }
}
