package io.weft.cli;

import io.weft.ConfigException;
import io.weft.authority.Enrolment;
import io.weft.internal.files.SecretFiles;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Print a ticket, made from a certificate of the site's own X.509 authority.",
      "Use it in place of 'init' and 'invite'. The ticket does not hold the certificate's key."
    },
    footer = {
      "  weft enrol --ca ca.pem --map subjects.map --cert me.pem --key me.key \\",
      "    --rendezvous hub:7400 > me.ticket"
    })
final class EnrolCommand extends Subcommand {
  private static final int MAX_PASSWORD_BYTES = 4096;

  @Option(
      names = "--ca",
      paramLabel = "FILE",
      required = true,
      description = "The certificate authorities that the grid trusts.")
  Path authorities = Path.of("");

  @Option(
      names = "--map",
      paramLabel = "FILE",
      required = true,
      description =
          "The roles and names that each subject may take, as lines of ROLE SITE NAMES SUBJECT.")
  Path subjects = Path.of("");

  @Option(
      names = "--cert",
      paramLabel = "FILE",
      required = true,
      description = "The holder's certificate and any intermediate ones: PEM, DER or PKCS#12.")
  Path certificate = Path.of("");

  @Option(
      names = "--key",
      paramLabel = "FILE",
      description = "Its key: PKCS#1, SEC1, PKCS#8 or PKCS#12. Default: in the file of --cert.")
  @Nullable Path key;

  @Option(
      names = "--password-file",
      paramLabel = "FILE",
      description =
          "Its first line is the password of an encrypted key. Default: WEFT_KEY_PASSWORD.")
  @Nullable Path passwordFile;

  @Option(
      names = "--rendezvous",
      paramLabel = "HOST:PORT",
      split = ",",
      required = true,
      description = "Where this site reaches the rendezvous.")
  List<InetSocketAddress> addresses = new ArrayList<>();

  @Option(
      names = "--names",
      paramLabel = "GLOB",
      description = "The names that its holders may take. Default: all that the map allows.")
  @Nullable String names;

  @Option(
      names = "--expires",
      paramLabel = "TIME",
      description = "Its lifetime, capped at that of the certificate. Default: 365d.")
  Duration lifetime = Duration.ofDays(365);

  @Mixin JsonOption json = new JsonOption();

  @Override
  int run() throws IOException {
    Enrolment enrolment =
        new Enrolment(authorities, subjects, certificate, key != null ? key : certificate);
    TicketOutput.print(
        enrolment.enrol(this::password, Optional.ofNullable(names), lifetime, addresses), json);
    return DONE;
  }

  private char[] password(Path keyFile) throws ConfigException {
    if (passwordFile != null) {
      String text =
          SecretFiles.read(passwordFile, "password", "--password-file", MAX_PASSWORD_BYTES);
      return text.lines().findFirst().orElse("").toCharArray();
    }
    String variable = System.getenv("WEFT_KEY_PASSWORD");
    if (variable == null) {
      throw new ConfigException(
          keyFile + " is encrypted: give its password with --password-file or WEFT_KEY_PASSWORD");
    }
    return variable.toCharArray();
  }
}
