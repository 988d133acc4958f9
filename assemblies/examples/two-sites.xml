<?xml version="1.0" encoding="UTF-8"?>
<!-- Files cross a slow line to Lyon compressed, and only Lyon and one local node may send any. -->
<site version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../site.xsd">
  <assembly name="bulk">
    <lz4/> <tls/> <tcp/>
  </assembly>

  <rule peer="*.lyon" service="files" use="bulk lz4/tls/relay auto"/>
  <rule channel="control" peer="*.lyon" use="tls/tcp tls/relay"/>

  <allow service="files" peer="*.lyon backup"/>
</site>
