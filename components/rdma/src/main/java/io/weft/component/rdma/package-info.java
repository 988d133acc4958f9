/** InfiniBand and RoCE through libibverbs. */
@NullMarked
package io.weft.component.rdma;

import org.jspecify.annotations.NullMarked;
