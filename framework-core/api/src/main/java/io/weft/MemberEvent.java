package io.weft;

/** A node has joined or left the grid. */
public record MemberEvent(Kind kind, Member member) {
  /** What has happened. */
  public enum Kind {
    /** The node is registered. */
    JOINED,
    /** It is no longer registered, or no route leads to its server. It may still be running. */
    LEFT
  }
}
