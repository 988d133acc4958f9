package io.weft.internal.ssh;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.weft.ConfigException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Gives the fuzzer the parsers of this package. */
public final class SshProbe {
  private SshProbe() {}

  /** Reads text as ssh's output, into which a server can write with its banner. */
  public static void readOutput(String text) {
    SshOutput output = new SshOutput(text);
    var _ = output.firstHop();
    var _ = SshConfiguration.parse(output.messages()).identity();
    IOException login = SshErrors.ofLogin("login", Optional.of("jump"), output);
    assertFalse(SshErrors.wasDropped(output) && login instanceof ConfigException);
    for (IOException error :
        List.of(login, SshErrors.ofConnection("login", "a:1", output.messages()))) {
      assertFalse(error.getMessage().chars().anyMatch(Character::isISOControl));
    }
  }

  public static void readRecord(String text) {
    LoginRecord.decode(text)
        .ifPresent(
            record -> assertEquals(Optional.of(record), LoginRecord.decode(record.encode())));
  }
}
