package io.weft.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AssemblyTest {
  @Test
  void readsTheShortFormWithAttributes() {
    Assembly assembly = Assembly.parse("zstd:level=3/parallel:lanes=8,window=1m/tls/tcp");

    assertEquals(Map.of("lanes", "8", "window", "1m"), assembly.layers().get(1).attributes());
    assertEquals("tcp", assembly.driver().component());
  }

  @Test
  void ignoresLetterCaseAndSpacesAroundParts() {
    assertEquals("shm:size=1M", Assembly.parse(" SHM : Size = 1M ").toString());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "tls//tcp | bad component name",
        "shm:size | expected NAME=VALUE",
        "shm:size=1,size=2 | size is given twice",
        "ssh:host=a b | bad value",
        "a/a/a/a/a/a/a/a/a | 1 to 8 layers"
      })
  void namesWhatIsWrong(String text, String complaint) {
    var e = assertThrows(IllegalArgumentException.class, () -> Assembly.parse(text));

    assertTrue(e.getMessage().contains(complaint), e.getMessage());
  }

  @Property(seed = "1", tries = 300)
  void whatIsWrittenReadsBackTheSame(@ForAll("assemblies") Assembly assembly) {
    assertEquals(assembly, Assembly.parse(assembly.toString()));
  }

  @Property(seed = "1", tries = 2000)
  void anyTextIsAnAssemblyOrIsRefused(
      @ForAll @StringLength(max = 12) @Chars({'a', 'B', '1', '/', ':', ',', '=', ' '})
          String text) {
    Assembly assembly;
    try {
      assembly = Assembly.parse(text);
    } catch (IllegalArgumentException refused) {
      assertFalse(refused.getMessage().isBlank());
      return;
    }
    assertEquals(assembly, Assembly.parse(assembly.toString()));
  }

  @Provide
  Arbitrary<Assembly> assemblies() {
    Arbitrary<String> words =
        Arbitraries.strings().withCharRange('a', 'z').ofMinLength(1).ofMaxLength(6);
    return words
        .flatMap(
            name ->
                Arbitraries.maps(words, words).ofMaxSize(3).map(a -> new Assembly.Layer(name, a)))
        .list()
        .ofMinSize(1)
        .ofMaxSize(Assembly.MAX_LAYERS)
        .map(Assembly::new);
  }
}
