package io.weft;

import java.net.ConnectException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** No connection was made. The message has a line for each assembly that was tried. */
public final class ConnectFailedException extends ConnectException {
  private static final long serialVersionUID = 1;

  /** What stood in the way. */
  public enum Reason {
    /** No node of that name is registered. */
    NO_SUCH_NODE,
    /** The node does not listen on that service. */
    NO_SUCH_SERVICE,
    /** One end does not trust or allow the other, or has no room for it. */
    REFUSED,
    /** No assembly worked, or a new control channel was needed and the rendezvous is away. */
    NO_PATH
  }

  private final Reason reason;
  private final transient @Nullable List<Attempt> attempts;

  /** Makes one for a failure that no other assembly would mend. */
  public ConnectFailedException(Reason reason, String summary) {
    this(reason, summary, List.of());
  }

  /** Makes one that lists the assemblies tried. */
  public ConnectFailedException(Reason reason, String summary, List<Attempt> attempts) {
    super(describe(summary, attempts));
    this.reason = reason;
    this.attempts = List.copyOf(attempts);
  }

  private static String describe(String summary, List<Attempt> attempts) {
    StringBuilder text = new StringBuilder(summary);
    for (Attempt attempt : attempts) {
      text.append("\n  ").append(attempt.assembly()).append(": ").append(attempt.reason());
    }
    return text.toString();
  }

  /** Returns what stood in the way. */
  public Reason reason() {
    return reason;
  }

  /** Returns the assemblies that were tried, in order of preference. */
  public List<Attempt> attempts() {
    return attempts == null ? List.of() : attempts;
  }
}
