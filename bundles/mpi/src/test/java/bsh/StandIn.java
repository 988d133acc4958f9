package bsh;

import java.io.Serializable;

/** A class of the program's own folder, in a package that has known gadgets. */
public record StandIn() implements Serializable {}
