package io.weft.component.ssh;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.internal.ssh.SshCommand;
import io.weft.internal.ssh.SshOptions;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class SshOptionsTest {
  @Test
  void quotesJoinAndNothingIsExpanded() {
    assertEquals(
        List.of("-i", "my key", "-oProxyCommand=nc 'a b' %p", "$(id);`x`", "a\\", ""),
        SshOptions.split("  -i 'my key'\t-oProxyCommand=\"nc 'a b' %p\" $(id);`x` a\\ '' "));
  }

  @Property(seed = "1", tries = 300)
  void anyWordsSurviveQuoting(
      @ForAll @Size(max = 5)
          List<@StringLength(max = 8) @Chars({'a', ' ', '\'', '"', '\\', '$', '\n'}) String>
              words) {
    String text =
        words.stream().map(word -> "'" + word.replace("'", "'\"'\"'") + "'").collect(joining(" "));
    assertEquals(words, SshOptions.split(text));
  }

  @Test
  void onlyOptionsThatLeaveTheMasterToTheDriverAreValid() {
    var setting = new SshDriver().descriptor().settings().get(1);
    for (String text : List.of("", "-4C -p 22", "-Cp22", "-i -f", "-F file", "-vv -J a,b")) {
      assertTrue(setting.accepts(text), text);
    }
    for (String text : List.of("host", "-p 22 id", "-p", "-Nf", "-W a:1", "--", "-", "-i 'a")) {
      assertFalse(setting.accepts(text), text);
    }
  }

  @Test
  void aHostIsOneWordThatIsNoOption() {
    for (String host : List.of("login", "me@my-login", "ssh://me@[::1]:22")) {
      assertTrue(SshCommand.isHost(host), host);
    }
    for (String host : List.of("", "-oProxyCommand=id", "login id", "a\nb")) {
      assertFalse(SshCommand.isHost(host), host);
    }
  }
}
