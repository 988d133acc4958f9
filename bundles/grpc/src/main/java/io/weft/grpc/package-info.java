/** gRPC over Weft. Start at {@link io.weft.grpc.WeftGrpc}. */
@NullMarked
package io.weft.grpc;

import org.jspecify.annotations.NullMarked;
