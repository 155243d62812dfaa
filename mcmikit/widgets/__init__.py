"""The notebooks' controls. Import each from its own module, as in `from mcmikit.widgets.explorer import Explorer`.

A widget is a `Lab`: some controls, a `Job` that runs a generator of snapshots, and a `LiveChart` that draws them.
The statistics stay in the rest of the package.
"""
