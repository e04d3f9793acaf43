# Makes Nav2's paths respect `area` and `keep_out`. In your Nav2 parameters, for both costmaps:
#   1. Add the `explorer_keepout` block below.
#   2. Append "explorer_keepout" to the costmap's `filters`, and keep the names that are there.
#      Only if it has no such list, add one that holds just this name.
# This file sets no `filters`, as a second list would replace yours and switch your filters off.
# The explorer publishes the mask and its info itself, so no map server or info server is needed.
# In a namespace, put it before the topic: /robot1/ssp_explorer/keepout_filter_info.
global_costmap:
  global_costmap:
    ros__parameters:
      explorer_keepout:
        plugin: nav2_costmap_2d::KeepoutFilter
        enabled: true
        filter_info_topic: /ssp_explorer/keepout_filter_info
local_costmap:
  local_costmap:
    ros__parameters:
      explorer_keepout:
        plugin: nav2_costmap_2d::KeepoutFilter
        enabled: true
        filter_info_topic: /ssp_explorer/keepout_filter_info
