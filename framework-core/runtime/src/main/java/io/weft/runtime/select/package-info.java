/** Chooses a stack for a peer by racing the candidates. */
@NullMarked
package io.weft.runtime.select;

import org.jspecify.annotations.NullMarked;
