"""The tray icon, its menu and the notifications.

What is shown is worked out as plain data (`menu`, `toasts`, `icon`, `focus`). A `Shell` puts it on the screen:
`windows/` or `linux`. `app` joins the two to the running app.
"""
