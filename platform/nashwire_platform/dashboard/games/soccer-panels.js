export const soccerPanels = () => [];
