version: v2
modules:
  - path: proto
  # Google's definitions, which the build copies here from the toolchain.
  - path: build/googleapis
    lint:
      ignore: [build/googleapis]
lint:
  use: [STANDARD]
  # Methods return resources, as in Google's API guidelines.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
  # gRPC chose these names.
  ignore: [proto/grpc]
