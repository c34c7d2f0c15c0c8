"""The MQTT link, simulated link faults and the embedded broker."""
