/** CORBA on the grid. {@link io.weft.corba.GridTransport} plugs into JacORB. */
@NullMarked
package io.weft.corba;

import org.jspecify.annotations.NullMarked;
