"""The link to the server: forwards this machine's records, and hears of the other machines."""
