<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's shared-memory segment is smaller than one colour frame, which delays frames or loses
  them. This adds a large one, and leaves the network and the discovery range as they are.
  It is the sender's segment that counts, so give this file to the camera driver, in
  FASTRTPS_DEFAULT_PROFILES_FILE. If you have a profile already, copy the transport into it.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <maxMessageSize>16777216</maxMessageSize>
      <segment_size>50331648</segment_size>
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="crack_seg_ros" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
