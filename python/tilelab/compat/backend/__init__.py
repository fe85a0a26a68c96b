"""The device "npu" as a PrivateUse1 back end of torch, written in Python."""
