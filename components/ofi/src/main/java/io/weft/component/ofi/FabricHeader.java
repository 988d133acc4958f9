package io.weft.component.ofi;

import io.weft.internal.ffi.NativeStruct;
import io.weft.internal.ffi.StructField;

/** The structs and constants of {@code rdma/fabric.h} and the headers beside it. */
final class FabricHeader {
  static final NativeStruct INFO = new NativeStruct("struct fi_info", 120);
  static final StructField INFO_NEXT = INFO.field("next", 0, 8);
  static final StructField INFO_CAPS = INFO.field("caps", 8, 8);
  static final StructField INFO_MODE = INFO.field("mode", 16, 8);
  static final StructField INFO_ADDR_FORMAT = INFO.field("addr_format", 24, 4);
  static final StructField INFO_SRC_ADDR = INFO.field("src_addr", 48, 8);
  static final StructField INFO_TX_ATTR = INFO.field("tx_attr", 72, 8);
  static final StructField INFO_RX_ATTR = INFO.field("rx_attr", 80, 8);
  static final StructField INFO_EP_ATTR = INFO.field("ep_attr", 88, 8);
  static final StructField INFO_DOMAIN_ATTR = INFO.field("domain_attr", 96, 8);
  static final StructField INFO_FABRIC_ATTR = INFO.field("fabric_attr", 104, 8);

  static final NativeStruct TX = new NativeStruct("struct fi_tx_attr", 80);
  static final StructField TX_MSG_ORDER = TX.field("msg_order", 24, 8);
  static final StructField TX_INJECT_SIZE = TX.field("inject_size", 40, 8);
  static final StructField TX_SIZE = TX.field("size", 48, 8);

  static final NativeStruct RX = new NativeStruct("struct fi_rx_attr", 64);
  static final StructField RX_MSG_ORDER = RX.field("msg_order", 24, 8);
  static final StructField RX_SIZE = RX.field("size", 48, 8);

  static final NativeStruct EP_ATTR = new NativeStruct("struct fi_ep_attr", 96);
  static final StructField EP_ATTR_TYPE = EP_ATTR.field("type", 0, 4);

  static final NativeStruct DOMAIN_ATTR = new NativeStruct("struct fi_domain_attr", 192);
  static final StructField DOMAIN_ATTR_NAME = DOMAIN_ATTR.field("name", 8, 8);
  static final StructField DOMAIN_ATTR_THREADING = DOMAIN_ATTR.field("threading", 16, 4);
  static final StructField DOMAIN_ATTR_RESOURCE_MGMT = DOMAIN_ATTR.field("resource_mgmt", 28, 4);
  static final StructField DOMAIN_ATTR_MR_MODE = DOMAIN_ATTR.field("mr_mode", 36, 4);

  static final NativeStruct FABRIC_ATTR = new NativeStruct("struct fi_fabric_attr", 32);
  static final StructField FABRIC_ATTR_PROV_NAME = FABRIC_ATTR.field("prov_name", 16, 8);

  static final NativeStruct AV_ATTR = new NativeStruct("struct fi_av_attr", 48);
  static final StructField AV_ATTR_COUNT = AV_ATTR.field("count", 8, 8);

  static final NativeStruct CQ_ATTR = new NativeStruct("struct fi_cq_attr", 40);
  static final StructField CQ_ATTR_SIZE = CQ_ATTR.field("size", 0, 8);
  static final StructField CQ_ATTR_FORMAT = CQ_ATTR.field("format", 16, 4);
  static final StructField CQ_ATTR_WAIT_OBJ = CQ_ATTR.field("wait_obj", 20, 4);

  static final NativeStruct ENTRY = new NativeStruct("struct fi_cq_tagged_entry", 48);
  static final StructField ENTRY_CONTEXT = ENTRY.field("op_context", 0, 8);
  static final StructField ENTRY_LEN = ENTRY.field("len", 16, 8);
  static final StructField ENTRY_TAG = ENTRY.field("tag", 40, 8);

  static final NativeStruct ERROR = new NativeStruct("struct fi_cq_err_entry", 80);
  static final StructField ERROR_CONTEXT = ERROR.field("op_context", 0, 8);
  static final StructField ERROR_CODE = ERROR.field("err", 56, 4);

  static final NativeStruct CONTEXT = new NativeStruct("struct fi_context2", 64);

  static final NativeStruct FID = new NativeStruct("struct fid", 24);
  static final StructField FID_OPS_TABLE = FID.field("ops", 16, 8);

  static final NativeStruct FID_OPS = new NativeStruct("struct fi_ops", 56);
  static final StructField FID_OPS_CLOSE = FID_OPS.field("close", 8, 8);
  static final StructField FID_OPS_BIND = FID_OPS.field("bind", 16, 8);
  static final StructField FID_OPS_CONTROL = FID_OPS.field("control", 24, 8);

  static final NativeStruct FABRIC = new NativeStruct("struct fid_fabric", 40);
  static final StructField FABRIC_TABLE = FABRIC.field("ops", 24, 8);

  static final NativeStruct FABRIC_OPS = new NativeStruct("struct fi_ops_fabric", 56);
  static final StructField FABRIC_OPS_DOMAIN = FABRIC_OPS.field("domain", 8, 8);
  static final StructField FABRIC_OPS_TRYWAIT = FABRIC_OPS.field("trywait", 40, 8);

  static final NativeStruct DOMAIN = new NativeStruct("struct fid_domain", 40);
  static final StructField DOMAIN_TABLE = DOMAIN.field("ops", 24, 8);
  static final StructField DOMAIN_MR = DOMAIN.field("mr", 32, 8);

  static final NativeStruct DOMAIN_OPS = new NativeStruct("struct fi_ops_domain", 96);
  static final StructField DOMAIN_OPS_AV_OPEN = DOMAIN_OPS.field("av_open", 8, 8);
  static final StructField DOMAIN_OPS_CQ_OPEN = DOMAIN_OPS.field("cq_open", 16, 8);
  static final StructField DOMAIN_OPS_ENDPOINT = DOMAIN_OPS.field("endpoint", 24, 8);

  static final NativeStruct MR_OPS = new NativeStruct("struct fi_ops_mr", 32);
  static final StructField MR_OPS_REG = MR_OPS.field("reg", 8, 8);

  static final NativeStruct MR = new NativeStruct("struct fid_mr", 40);
  static final StructField MR_MEM_DESC = MR.field("mem_desc", 24, 8);

  static final NativeStruct AV = new NativeStruct("struct fid_av", 32);
  static final StructField AV_TABLE = AV.field("ops", 24, 8);

  static final NativeStruct AV_OPS = new NativeStruct("struct fi_ops_av", 64);
  static final StructField AV_OPS_INSERT = AV_OPS.field("insert", 8, 8);

  static final NativeStruct CQ = new NativeStruct("struct fid_cq", 32);
  static final StructField CQ_TABLE = CQ.field("ops", 24, 8);

  static final NativeStruct CQ_OPS = new NativeStruct("struct fi_ops_cq", 64);
  static final StructField CQ_OPS_READ = CQ_OPS.field("read", 8, 8);
  static final StructField CQ_OPS_READERR = CQ_OPS.field("readerr", 24, 8);

  static final NativeStruct EP = new NativeStruct("struct fid_ep", 80);
  static final StructField EP_TABLE = EP.field("ops", 24, 8);
  static final StructField EP_CM = EP.field("cm", 32, 8);
  static final StructField EP_TAGGED = EP.field("tagged", 56, 8);

  static final NativeStruct EP_OPS = new NativeStruct("struct fi_ops_ep", 64);
  static final StructField EP_OPS_CANCEL = EP_OPS.field("cancel", 8, 8);

  static final NativeStruct CM_OPS = new NativeStruct("struct fi_ops_cm", 80);
  static final StructField CM_OPS_GETNAME = CM_OPS.field("getname", 16, 8);

  static final NativeStruct TAGGED_OPS = new NativeStruct("struct fi_ops_tagged", 80);
  static final StructField TAGGED_OPS_RECV = TAGGED_OPS.field("recv", 8, 8);
  static final StructField TAGGED_OPS_SEND = TAGGED_OPS.field("send", 32, 8);
  static final StructField TAGGED_OPS_INJECT = TAGGED_OPS.field("inject", 56, 8);

  static final long FI_TAGGED = 8L;
  static final long FI_SEND = 2048L;
  static final long FI_RECV = 1024L;
  static final long FI_CONTEXT = 576460752303423488L;
  static final long FI_CONTEXT2 = 4503599627370496L;
  static final long FI_ORDER_SAS = 256L;
  static final long FI_ADDR_UNSPEC = -1L;

  static final int FI_EP_RDM = 3;
  static final int FI_THREAD_DOMAIN = 3;
  static final int FI_RM_ENABLED = 2;
  static final int FI_MR_LOCAL = 4;
  static final int FI_MR_VIRT_ADDR = 16;
  static final int FI_MR_ALLOCATED = 32;
  static final int FI_MR_PROV_KEY = 64;
  static final int FI_MR_ENDPOINT = 512;

  static final int FI_SOCKADDR_IN = 2;
  static final int FI_SOCKADDR_IN6 = 3;
  static final int FI_WAIT_NONE = 0;
  static final int FI_WAIT_FD = 3;
  static final int FI_CQ_FORMAT_TAGGED = 4;
  static final int FI_GETWAIT = 5;
  static final int FI_ENABLE = 6;
  static final int FI_EAGAIN = 11;
  static final int FI_ENOMEM = 12;
  static final int FI_ENOSYS = 38;
  static final int FI_ENODATA = 61;
  static final int FI_EAVAIL = 259;

  private FabricHeader() {}
}
