package io.weft.runtime.signal;

import io.weft.Attempt;
import io.weft.internal.text.Text;
import io.weft.spi.Assembly;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Why a join, handshake or negotiation failed. Its kind tells the caller what to try next. */
public final class SetupException extends IOException {
  private static final long serialVersionUID = 1;

  /** The names are sent in {@link Signal.Abort}. Only some kinds are accepted from a peer. */
  public enum Kind {
    /** This assembly failed, and another may work. */
    ASSEMBLY,
    /** The other end would not try this assembly, which says nothing of the path. */
    DECLINED,
    /** Nothing listens there, or the node is closed. It may be there later. */
    NO_SERVICE,
    /** A ticket, a rule or a limit says no, whatever the assembly. */
    DENIED,
    NO_NODE,
    NO_RENDEZVOUS,
    /** The channel under the negotiation went away, and a new one may serve. */
    CHANNEL_LOST,
    /** The connection or shared link that this was for has ended, or its peer has. */
    GONE,
    /** The other end's rules do not let this service share that shared link. */
    UNSHARED
  }

  public final Kind kind;

  /** The assemblies that the refusing end would rather have. */
  public final transient List<Assembly> alternatives;

  /** The paths that were tried, which say more than the reason does. */
  public final transient List<Attempt> attempts;

  /** Some services that the refusing end has for the caller, in place of an absent one. */
  public final transient List<String> offered;

  public SetupException(Kind kind, String reason) {
    this(kind, reason, List.of());
  }

  public SetupException(Kind kind, String reason, List<Assembly> alternatives) {
    this(kind, reason, alternatives, List.of());
  }

  public SetupException(
      Kind kind, String reason, List<Assembly> alternatives, List<String> offered) {
    this(kind, reason, alternatives, offered, List.of());
  }

  private SetupException(
      Kind kind,
      String reason,
      List<Assembly> alternatives,
      List<String> offered,
      List<Attempt> attempts) {
    super(reason);
    this.kind = kind;
    this.alternatives = alternatives;
    this.offered = offered;
    this.attempts = attempts;
  }

  /** Creates the failure of a stack for which no path was found. */
  public static SetupException afterTrying(List<Attempt> attempts) {
    return new SetupException(Kind.ASSEMBLY, "no path works", List.of(), List.of(), attempts);
  }

  /** Keeps only the message of a failure, since its stack trace would pin a component's classes. */
  public static SetupException of(Throwable failure) {
    return failure instanceof SetupException refusal
        ? refusal
        : new SetupException(Kind.ASSEMBLY, Text.reason(failure));
  }

  /** To a peer that is willing to wait, a closed node is only absent: it may be restarting. */
  public static SetupException nodeClosed() {
    return new SetupException(Kind.NO_SERVICE, "the node is closed");
  }

  public static boolean is(@Nullable Throwable failure, Kind kind) {
    return failure instanceof SetupException refusal && refusal.kind == kind;
  }

  /** Returns whether it concerns one assembly alone. */
  public boolean concernsOneAssembly() {
    return kind == Kind.ASSEMBLY || kind == Kind.DECLINED;
  }

  public String reason() {
    return Text.reason(this);
  }

  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
