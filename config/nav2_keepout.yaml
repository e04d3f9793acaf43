# Merge this into your Nav2 parameters, and Nav2's paths will respect `area` and `keep_out`.
# The explorer publishes the mask and its info itself, so no map server or info server is needed.
# In a namespace, put it before the topic: /robot1/ssp_explorer/keepout_filter_info.
global_costmap:
  global_costmap:
    ros__parameters:
      filters: [explorer_keepout]
      explorer_keepout:
        plugin: nav2_costmap_2d::KeepoutFilter
        enabled: true
        filter_info_topic: /ssp_explorer/keepout_filter_info
local_costmap:
  local_costmap:
    ros__parameters:
      filters: [explorer_keepout]
      explorer_keepout:
        plugin: nav2_costmap_2d::KeepoutFilter
        enabled: true
        filter_info_topic: /ssp_explorer/keepout_filter_info
