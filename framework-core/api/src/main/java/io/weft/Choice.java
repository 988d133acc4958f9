package io.weft;

/** The stacks that a node has settled on for one peer and service. */
public interface Choice {
  /** Returns the best stack that worked. New connections try it first. */
  String assembly();

  /** Returns the stack of the control channel. */
  String controlAssembly();
}
