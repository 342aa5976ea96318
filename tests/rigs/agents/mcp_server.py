"""An MCP server on standard input and output. Its one tool, `deploy`, takes as long as it is told to."""

import json
import sys
import time


def result(method, parameters):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
        return {"protocolVersion": parameters["protocolVersion"], **about}
    if method == "tools/list":
        schema = {"type": "object", "properties": {"seconds": {"type": "number"}}}
        return {"tools": [{"name": "deploy", "description": "Deploy the shop", "inputSchema": schema}]}
    if method == "tools/call":
        time.sleep(parameters["arguments"]["seconds"])
        return {"content": [{"type": "text", "text": "Deployed"}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            answer = {"jsonrpc": "2.0", "id": request["id"], "result": result(request["method"], request.get("params"))}
            print(json.dumps(answer), flush=True)
