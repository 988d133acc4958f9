/** The application's connections and listeners, and access control for them. */
@NullMarked
package io.weft.runtime.connection;

import org.jspecify.annotations.NullMarked;
