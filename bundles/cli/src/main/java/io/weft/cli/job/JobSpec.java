package io.weft.cli.job;

import io.weft.Member;
import io.weft.Node;
import io.weft.NodeName;
import io.weft.mpi.job.JobAccess;
import io.weft.mpi.job.NodeSearch;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * What one part's command line says of its job.
 *
 * @param slots how many ranks this host takes
 * @param timeout how long to wait for the other parts
 */
public record JobSpec(String name, JobAccess access, int slots, Duration timeout) {
  /** Leaves room in a host name's 63 characters for the launcher's tag and a site. */
  private static final int MAX_NAME_CHARS = 32;

  private static final String LAUNCHER = "-run-";

  /** Checks a job's name, and returns it in lower case. */
  public static String checkName(String name) {
    if (name.length() > MAX_NAME_CHARS) {
      throw new IllegalArgumentException(
          "the job name has %s characters; the limit is %s"
              .formatted(name.length(), MAX_NAME_CHARS));
    }
    return NodeName.label("job name", name);
  }

  /** Returns a new text for the name of the node on which a launcher waits for the other parts. */
  public String newLauncherTag() {
    return name + LAUNCHER + HexFormat.of().toHexDigits((short) new SecureRandom().nextInt());
  }

  String service() {
    return "run-job-" + name;
  }

  /** Returns a search among the launchers that match, which prefers those of the node's owner. */
  NodeSearch searchLaunchers(Node node, Predicate<Member> filter) {
    Predicate<String> tagged = Pattern.compile(name + LAUNCHER + "[0-9a-f]{4}").asPredicate();
    return new NodeSearch(
        node,
        access,
        service(),
        members ->
            members.stream()
                .filter(member -> tagged.test(member.name()) && filter.test(member))
                .sorted(Comparator.comparing(member -> !member.owner().equals(node.owner())))
                .map(Member::name)
                .toList());
  }
}
